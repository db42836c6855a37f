package org.gpuacct.server.access;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.Log;
import org.gpuacct.host.Secrets;
import org.gpuacct.model.Rejection;
import org.gpuacct.model.Units;
import org.gpuacct.reports.PersonalToken;
import org.gpuacct.server.store.CredentialTable;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Tables;
import org.jspecify.annotations.Nullable;

/**
 * The secrets that stand for a user: links to sign in with, browsers' sessions and personal tokens.
 * Only their hashes are kept. They say who someone is, and {@link Access} what follows from that.
 */
public record Credentials(Database database, Clocks clocks) {
  public static final long LINK_MS = 5 * 60_000;
  public static final long SESSION_MS = 12 * 3_600_000;

  /** It tells a personal token from a host's, also to programs that look for leaked secrets. */
  static final String TOKEN_PREFIX = "gpuacctpt_";

  private static final long DAY_MS = 86_400_000;
  private static final int MAX_OF_A_KIND = 50;

  /** Only an admin may name another user. A session only reads, so the admin gains no right. */
  public String createLink(Caller caller, @Nullable String asUser) {
    String user = requireNonNullElse(asUser, requireNonNull(caller.user()));
    if (!user.equals(caller.user())) {
      caller.require(Right.ADMINISTER);
      Log.say(
          "an admin, "
              + caller.user()
              + ", views the pages as "
              + Access.checkedUserName(user, "as"));
    }
    Holder holder = holder(caller, user);
    return database.change(tables -> add(tables, CredentialTable.Kind.LINK, "", holder, LINK_MS));
  }

  /** Whom a link would sign in. It is not used up. */
  public Optional<String> userOfLink(String key) {
    return find(CredentialTable.Kind.LINK, key).map(CredentialTable.Row::userName);
  }

  /**
   * Uses a link up, and returns the secret of a new session, which holds only from the same place.
   */
  public Optional<String> signIn(String key, String place) {
    return find(CredentialTable.Kind.LINK, key).isEmpty()
        ? Optional.empty()
        : database.change(
            tables ->
                tables
                    .credentials()
                    .withHash(CredentialTable.Kind.LINK, Tokens.hash(key))
                    .map(
                        link -> {
                          tables.credentials().delete(link);
                          return add(
                              tables,
                              CredentialTable.Kind.SESSION,
                              place,
                              Holder.of(link),
                              SESSION_MS);
                        }));
  }

  public void signOut(String secret) {
    find(CredentialTable.Kind.SESSION, secret)
        .ifPresent(row -> database.write(tables -> tables.credentials().delete(row)));
  }

  public String createToken(Caller caller, String name, @Nullable Long untilMs) {
    long lifeMs = untilMs == null ? 90 * DAY_MS : untilMs - clocks.wallMs();
    if (lifeMs <= 0 || lifeMs > 3_660 * DAY_MS) {
      throw new Rejection(
          Rejection.Reason.INVALID,
          "a token's end must lie ahead on the server's clock, by ten years at most");
    }
    if (!Tokens.NAME.matcher(name).matches()) {
      throw new Rejection(
          Rejection.Reason.INVALID,
          "the name of a token has 1 to 100 letters, digits, dots, dashes and underscores");
    }
    Holder holder = holder(caller, requireNonNull(caller.user()));
    if (holder.uid() == null) {
      throw new Rejection(
          Rejection.Reason.FORBIDDEN,
          "the server's host does not know the account of "
              + holder.user()
              + ", so a token could not end with it; ask the admin to connect that host to the users' directory");
    }
    return database.change(
        tables -> {
          List<CredentialTable.Row> own = tokens(tables, caller.user());
          if (own.stream().anyMatch(row -> row.name().equals(name))) {
            throw new Rejection(
                Rejection.Reason.CONFLICT,
                "you have a token named "
                    + name
                    + "; choose another name, or end it with `gpuacct token revoke --personal "
                    + name
                    + "`");
          }
          if (own.size() >= MAX_OF_A_KIND) {
            throw new Rejection(
                Rejection.Reason.CONFLICT,
                "a user may have "
                    + MAX_OF_A_KIND
                    + " tokens; end one with `gpuacct token revoke --personal`");
          }
          return add(tables, CredentialTable.Kind.TOKEN, name, holder, lifeMs);
        });
  }

  /** An admin sees everyone's. */
  public List<PersonalToken> listTokens(Caller caller) {
    String user = caller.rights().contains(Right.ADMINISTER) ? null : requireNonNull(caller.user());
    return database.read(tables -> tokens(tables, user)).stream()
        .filter(row -> reaches(caller, row))
        .map(
            row ->
                new PersonalToken(
                    row.name(),
                    row.userName(),
                    Units.toSecond(row.createdMs()),
                    row.usedMs() == null ? null : Units.toSecond(row.usedMs()),
                    Units.toSecond(row.endsMs())))
        .toList();
  }

  /** Only an admin may name another user. */
  public void revokeToken(Caller caller, String name, @Nullable String ofUser) {
    String user = requireNonNullElse(ofUser, requireNonNull(caller.user()));
    if (!user.equals(caller.user())) {
      caller.require(Right.ADMINISTER);
    }
    database.write(
        tables ->
            tables
                .credentials()
                .delete(
                    tokens(tables, user).stream()
                        .filter(row -> row.name().equals(name) && reaches(caller, row))
                        .findFirst()
                        .orElseThrow(
                            () ->
                                new Rejection(
                                    Rejection.Reason.NOT_FOUND,
                                    user
                                        + " has no token named "
                                        + name
                                        + "; `gpuacct token list --personal` shows them"))));
  }

  /** Empty for one that is unknown, or has ended. */
  Optional<Holder> checkSession(String secret, String place) {
    return find(CredentialTable.Kind.SESSION, secret)
        .filter(
            row ->
                (row.name().isEmpty() || row.name().equals(place)) && CredentialOwners.isThere(row))
        .map(Holder::of);
  }

  Optional<Holder> checkToken(String secret) {
    long nowMs = clocks.wallMs();
    Optional<CredentialTable.Row> found = find(CredentialTable.Kind.TOKEN, secret);
    if (found.isPresent() && !CredentialOwners.isThere(found.get())) {
      throw new Rejection(
          Rejection.Reason.UNKNOWN_CALLER,
          "this token has ended with its owner's account; if the users' directory is only down, try again once it is back");
    }
    found
        .filter(row -> Tokens.isUseDue(row.usedMs(), nowMs))
        .ifPresent(row -> database.write(tables -> tables.credentials().setUsed(row, nowMs)));
    return found.map(Holder::of);
  }

  /** A user, and the host's token that vouched for them, if one did. */
  record Holder(
      String user, @Nullable String cluster, @Nullable String voucher, @Nullable Long uid) {
    static Holder of(CredentialTable.Row row) {
      return new Holder(row.userName(), row.cluster(), row.voucher(), row.uid());
    }
  }

  /** A host's word on a user counts only for its own cluster. */
  private static boolean reaches(Caller caller, CredentialTable.Row token) {
    return caller.voucher() == null || Objects.equals(token.cluster(), caller.scope().cluster());
  }

  private static Holder holder(Caller caller, String user) {
    return new Holder(
        user, caller.scope().cluster(), caller.voucher(), UserDirectory.account(user).uid());
  }

  private Optional<CredentialTable.Row> find(CredentialTable.Kind kind, String secret) {
    return database
        .read(tables -> tables.credentials().withHash(kind, Tokens.hash(secret)))
        .filter(row -> row.endsMs() > clocks.wallMs());
  }

  private List<CredentialTable.Row> tokens(Tables tables, @Nullable String user) {
    return tables.credentials().of(CredentialTable.Kind.TOKEN, user).stream()
        .filter(row -> row.endsMs() > clocks.wallMs())
        .toList();
  }

  /** A user's oldest links and sessions give way to new ones. */
  private String add(
      Tables tables, CredentialTable.Kind kind, String name, Holder holder, long lifeMs) {
    long nowMs = clocks.wallMs();
    String secret =
        (kind == CredentialTable.Kind.TOKEN ? TOKEN_PREFIX : "") + Secrets.hex(Tokens.SECRET_BYTES);
    tables.credentials().deleteEnded(nowMs);
    tables.credentials().of(kind, holder.user()).stream()
        .skip(MAX_OF_A_KIND - 1)
        .forEach(tables.credentials()::delete);
    tables
        .credentials()
        .insert(
            new CredentialTable.Row(
                kind,
                Tokens.hash(secret),
                name,
                holder.user(),
                holder.cluster(),
                holder.voucher(),
                nowMs,
                null,
                nowMs + lifeMs,
                holder.uid(),
                null));
    return secret;
  }
}
