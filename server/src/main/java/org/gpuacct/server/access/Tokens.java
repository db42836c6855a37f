package org.gpuacct.server.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Secrets;
import org.gpuacct.model.Rejection;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.client.ServerAddress;
import org.gpuacct.protocol.client.Token;
import org.gpuacct.reports.TokenReport;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.GroupCommit;
import org.gpuacct.server.store.Lock;
import org.gpuacct.server.store.Tables;
import org.gpuacct.server.store.TokenTable;
import org.jspecify.annotations.Nullable;

/** The secrets by which hosts join. Only their hashes are kept. */
public final class Tokens {
  static final int SECRET_BYTES = 32;
  private static final long NOTE_USE_EVERY_MS = 60_000;
  static final Pattern NAME = Pattern.compile("[\\w.-]{1,100}");
  private static final Pattern NODES = Pattern.compile("[\\w.*-]+(,[\\w.*-]+){0,100}");

  private record Use(TokenTable.Row token) implements GroupCommit.Item {
    @Override
    public Set<Lock> locks() {
      return Set.of();
    }
  }

  private final Database database;
  private final Clocks clocks;
  private final TokenCache cache;
  private final GroupCommit<Use> uses;

  public Tokens(Database database, Clocks clocks) {
    this.database = database;
    this.clocks = clocks;
    cache = new TokenCache(database, clocks);
    uses =
        new GroupCommit<>(
            database,
            (tables, group) -> tables.tokens().setUsed(group.stream().map(Use::token).toList()));
  }

  /** With no cluster named, it is for the only one that the server knows. */
  public Token create(
      String name,
      Token.Role role,
      @Nullable String named,
      @Nullable String nodes,
      ServerAddress server) {
    String cluster = cluster(named, role);
    if (!NAME.matcher(name).matches() || !NAME.matcher(cluster).matches()) {
      throw new Rejection(
          Rejection.Reason.INVALID,
          "the names of a token and of a cluster have 1 to 100 letters, digits, dots, dashes and underscores");
    }
    if (nodes != null && (role == Token.Role.LOGIN || !NODES.matcher(nodes).matches())) {
      throw new Rejection(
          Rejection.Reason.INVALID,
          "--nodes is for tokens that send samples, and takes names such as gpu01,gpu02 or 'gpu*'");
    }
    Token token = new Token(role, server, Secrets.hex(SECRET_BYTES));
    database.write(
        tables -> {
          if (tables.tokens().active(name).isPresent()) {
            throw new Rejection(
                Rejection.Reason.CONFLICT,
                "a token named "
                    + name
                    + " exists; choose another name, or use `gpuacct token rotate "
                    + name
                    + "`");
          }
          tables.tokens().insert(name, role, cluster, nodes, hash(token.secret()), clocks.wallMs());
        });
    return token;
  }

  /** The old one works for a while longer, so that hosts and images can be changed one by one. */
  public Token rotate(String name, long graceMs, ServerAddress server) {
    String secret = Secrets.hex(SECRET_BYTES);
    Token.Role role =
        database.change(
            tables -> {
              TokenTable.Row old = active(tables, name);
              tables.tokens().end(name, clocks.wallMs() + graceMs, false);
              tables
                  .tokens()
                  .insert(
                      name, old.role(), old.cluster(), old.nodes(), hash(secret), clocks.wallMs());
              return old.role();
            });
    cache.checkAtOnce();
    return new Token(role, server, secret);
  }

  /** What its hosts vouched for ends with it. */
  public void revoke(String name) {
    database.write(
        tables -> {
          tables.tokens().end(active(tables, name).name(), clocks.wallMs(), true);
          tables.credentials().deleteVouchedBy(name);
        });
    cache.checkAtOnce();
  }

  public List<TokenReport> list() {
    return database.read(tables -> tables.tokens().all()).stream()
        .map(
            row ->
                new TokenReport(
                    row.name(),
                    row.role().word(),
                    row.cluster(),
                    row.nodes(),
                    state(row),
                    Units.toSecond(row.createdMs()),
                    second(row.usedMs()),
                    second(row.endsMs())))
        .toList();
  }

  TokenTable.Row check(String secret) {
    return cache
        .find(hash(secret), this::use)
        .orElseThrow(
            () ->
                new Rejection(
                    Rejection.Reason.UNKNOWN_CALLER,
                    "the server does not know this host's token; the admin makes one with `gpuacct token create`"));
  }

  private TokenTable.Row use(TokenTable.Row token) {
    if (hasEnded(token)) {
      throw new Rejection(
          Rejection.Reason.UNKNOWN_CALLER,
          "this host's token, "
              + token.name()
              + (token.isRevoked()
                  ? ", has been revoked; the admin makes another with `gpuacct token create`"
                  : ", has been replaced; the admin puts the new one into its file"));
    }
    long nowMs = clocks.wallMs();
    if (!isUseDue(token.usedMs(), nowMs)) {
      return token;
    }
    uses.write(new Use(token.usedAt(nowMs)));
    return token.usedAt(nowMs);
  }

  /**
   * A node with a mistyped cluster is told so when it joins. A login node would only see no job.
   */
  private String cluster(@Nullable String named, Token.Role role) {
    List<String> known = database.read(tables -> tables.clusters().names());
    if (named != null && role == Token.Role.LOGIN && !known.isEmpty() && !known.contains(named)) {
      throw new Rejection(
          Rejection.Reason.NOT_FOUND,
          "no agent has reported from a cluster "
              + named
              + " (so far: "
              + String.join(", ", known)
              + "); correct the name, or start one there first");
    }
    if (named != null) {
      return named;
    }
    if (known.size() != 1) {
      throw new Rejection(
          Rejection.Reason.INVALID,
          "a token is for one cluster; give its scheduler's name for it with --cluster"
              + (known.isEmpty() ? "" : " (so far: " + String.join(", ", known) + ")"));
    }
    return known.getFirst();
  }

  private boolean hasEnded(TokenTable.Row token) {
    return token.isRevoked() || (token.endsMs() != null && token.endsMs() <= clocks.wallMs());
  }

  private String state(TokenTable.Row token) {
    if (hasEnded(token)) {
      return token.isRevoked() ? "revoked" : "expired";
    }
    return token.endsMs() == null ? "active" : "retiring";
  }

  private static TokenTable.Row active(Tables tables, String name) {
    return tables
        .tokens()
        .active(name)
        .orElseThrow(
            () ->
                new Rejection(
                    Rejection.Reason.NOT_FOUND,
                    "no active token is named " + name + "; `gpuacct token list` shows them"));
  }

  static boolean isUseDue(@Nullable Long notedMs, long nowMs) {
    return notedMs == null || nowMs - notedMs > NOTE_USE_EVERY_MS;
  }

  static String hash(String secret) {
    return Secrets.sha256(secret.getBytes(UTF_8));
  }

  private static @Nullable Instant second(@Nullable Long ms) {
    return ms == null ? null : Units.toSecond(ms);
  }
}
