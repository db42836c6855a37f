package org.gpuacct.server.access;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.HostProcess;
import org.gpuacct.host.Munge;
import org.gpuacct.model.Attempt;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Rejection;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.client.IdentityProvider;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.Token;
import org.gpuacct.server.store.AccountId;
import org.gpuacct.server.store.Database;
import org.gpuacct.server.store.Scope;
import org.gpuacct.server.store.TokenTable;
import org.jspecify.annotations.Nullable;

/** The one place that decides who a caller is, and what it may see and do. */
public final class Access {
  /** A manager whom a silent steward can no longer confirm may have been removed since. */
  private static final long MANAGERS_KEEP_MS = 5 * 60_000;

  private static final int MAX_NAME_LENGTH = 256;
  private static final Set<Right> USER =
      Set.of(
          Right.SNOOZE, Right.READ_JOBS, Right.READ_REPORTS, Right.NOTIFY, Right.GET_CREDENTIALS);
  private static final Set<Right> SUPPORT =
      Set.of(
          Right.SNOOZE,
          Right.READ_JOBS,
          Right.READ_REPORTS,
          Right.NOTIFY,
          Right.GET_CREDENTIALS,
          Right.READ_CLUSTER,
          Right.READ_NODE_STATUS);
  private static final Set<Right> USER_ON_NODE =
      Set.of(Right.SNOOZE, Right.READ_JOBS, Right.NOTIFY);

  private static final Set<Right> USER_OF_CLUSTER =
      Set.of(Right.SNOOZE, Right.READ_JOBS, Right.READ_REPORTS);
  private static final Set<Right> STAFF_OF_CLUSTER =
      Set.of(
          Right.SNOOZE,
          Right.READ_JOBS,
          Right.READ_REPORTS,
          Right.READ_CLUSTER,
          Right.READ_NODE_STATUS);

  private final Database database;
  private final Tokens tokens;
  private final ClusterTokens clusterTokens;
  private final Credentials credentials;
  private final Supplier<Roles> roles;
  private final Clocks clocks;
  private final UserDirectory directory;
  private final String serverUser = HostProcess.self().user();

  public Access(
      Database database,
      Tokens tokens,
      List<IdentityProvider> providers,
      Supplier<Roles> roles,
      Clocks clocks) {
    this.clusterTokens = new ClusterTokens(providers, database, clocks);
    this.database = database;
    this.tokens = tokens;
    this.credentials = new Credentials(database, clocks);
    this.roles = roles;
    this.clocks = clocks;
    this.directory = new UserDirectory(clocks);
  }

  /** A user whom the kernel names on the server's own socket. */
  public Caller onThisHost(String user) {
    return isAdmin(user)
        ? new Caller(user, EnumSet.allOf(Right.class), Scope.ALL, Sender.LOCAL)
        : reader(user, Scope.ALL);
  }

  /**
   * A caller on the network.
   *
   * @param vouchedUser the user for whom a token's host says that it asks
   */
  public Caller overNetwork(
      @Nullable String authorization, @Nullable String vouchedUser, String address) {
    String[] words = requireNonNullElse(authorization, "").split(" ", 2);
    if (words.length == 2 && words[0].equalsIgnoreCase("Bearer")) {
      String secret = words[1].strip();
      return secret.startsWith(Credentials.TOKEN_PREFIX)
          ? credentials
              .checkToken(secret)
              .map(this::withCredential)
              .orElseThrow(
                  () ->
                      new Rejection(
                          Rejection.Reason.UNKNOWN_CALLER,
                          "this token has ended, or is mistyped; make another with `gpuacct token create --personal NAME`"))
          : withToken(tokens.check(secret), vouchedUser, address);
    }
    if (words.length == 2 && words[0].equalsIgnoreCase(IdentityProvider.SCHEME)) {
      String[] parts = words[1].strip().split(" +", 2);
      return ofCluster(parts[0], parts[parts.length - 1], address);
    }
    if (words.length == 2 && words[0].equalsIgnoreCase("Munge")) {
      return withMunge(words[1].strip());
    }
    throw new Rejection(
        Rejection.Reason.UNKNOWN_CALLER,
        "the server needs a token or a MUNGE credential; use the gpuacct command on a host of the cluster, or send what `gpuacct token create --personal NAME` prints as a Bearer token");
  }

  /**
   * A host's token where it only sends, which needs no look at what it may see. Empty for any other
   * caller.
   */
  public Optional<Caller> asSender(@Nullable String authorization, String address) {
    String prefix = "Bearer ";
    if (authorization == null
        || !authorization.startsWith(prefix)
        || authorization.contains(Credentials.TOKEN_PREFIX)) {
      return Optional.empty();
    }
    return Optional.of(tokens.check(authorization.substring(prefix.length()).strip()))
        .filter(token -> token.role() == Token.Role.NODE)
        .map(
            token ->
                new Caller(
                    null,
                    Set.of(Right.SEND_SAMPLES),
                    Caller.NOBODY.scope(),
                    new Sender(token.cluster(), address, token.nodes())));
  }

  /** Empty if the session has ended. */
  public Optional<Caller> withSession(String secret, String place) {
    return credentials.checkSession(secret, place).map(this::withCredential);
  }

  /** A user whom the site's single sign-on names. */
  public Caller behindProxy(String user, String header) {
    return withCredential(new Credentials.Holder(checkedUserName(user, header), null, null, null));
  }

  /** It reads what its holder may read now, from where it was asked for, and changes nothing. */
  private Caller withCredential(Credentials.Holder holder) {
    Caller now =
        holder.voucher() == null
            ? onThisHost(holder.user())
            : reader(holder.user(), Scope.ALL.inCluster(holder.cluster()));
    return new Caller(
        holder.user(),
        now.rights().stream().filter(Right.READING::contains).collect(Collectors.toSet()),
        now.scope(),
        Sender.LOCAL);
  }

  static String checkedUserName(String user, String source) {
    if (user.isEmpty() || user.length() > MAX_NAME_LENGTH || !user.equals(Units.printable(user))) {
      throw new Rejection(Rejection.Reason.INVALID, source + " must be a user's name");
    }
    return user;
  }

  /** The cluster's word counts for its own jobs alone, and its names are no logins of this host. */
  private Caller ofCluster(String cluster, String token, String address) {
    return switch (clusterTokens.check(cluster, token)) {
      case IdentityProvider.Host(Token.Role role, String node) -> {
        Scope all = Scope.ALL.inCluster(cluster);
        yield new Caller(
            null,
            rightsOf(role),
            role == Token.Role.NODE ? all.onNodes(List.of(node)) : all,
            new Sender(cluster, address, node));
      }
      case IdentityProvider.User user -> {
        if (!Attempt.isNamed(user.name())) {
          throw new Rejection(
              Rejection.Reason.FORBIDDEN,
              "a name such as "
                  + Units.printable(user.name())
                  + " stands for an account here; sign in under another");
        }
        Scope all = Scope.ALL.inCluster(cluster);
        yield new Caller(
            user.name(),
            user.seesAll() ? STAFF_OF_CLUSTER : USER_OF_CLUSTER,
            user.seesAll()
                ? all
                : all.ownedBy(
                    user.name(),
                    user.seen().entrySet().stream()
                        .collect(
                            Collectors.toMap(
                                seen -> new AccountId(cluster, seen.getKey()),
                                Map.Entry::getValue))),
            Sender.LOCAL,
            null,
            accounts(cluster, user.changeable()));
      }
    };
  }

  private static Set<AccountId> accounts(String cluster, List<String> names) {
    return names.stream().map(name -> new AccountId(cluster, name)).collect(Collectors.toSet());
  }

  private static Set<Right> rightsOf(Token.Role role) {
    return switch (role) {
      case NODE -> Set.of(Right.READ_JOBS, Right.READ_NODE_STATUS, Right.SEND_SAMPLES);
      case STEWARD ->
          Set.of(Right.READ_JOBS, Right.READ_NODE_STATUS, Right.SEND_SAMPLES, Right.STEWARD);
      case LOGIN -> Set.of();
    };
  }

  /** Every host with the key can claim to be anyone, so an admin only reads from there. */
  private Caller withMunge(String credential) {
    if (!roles.get().acceptsMunge()) {
      throw new Rejection(
          Rejection.Reason.UNKNOWN_CALLER,
          "the server does not accept MUNGE; ask the admin to run a gpuacct agent on your host");
    }
    String user;
    try {
      user = UserDirectory.userName(Munge.decode(credential));
    } catch (Failure e) {
      throw new Rejection(Rejection.Reason.UNKNOWN_CALLER, Failure.reason(e));
    }
    return isAdmin(user)
        ? new Caller(user, SUPPORT, Scope.ALL, Sender.LOCAL)
        : reader(user, Scope.ALL);
  }

  /** Whoever is vouched for, root too, is no admin, and sees no more than the token's host may. */
  private Caller withToken(TokenTable.Row token, @Nullable String user, String address) {
    Sender sender = new Sender(token.cluster(), address, token.nodes());
    Scope cluster = Scope.ALL.inCluster(token.cluster());
    Scope reach = token.role() == Token.Role.NODE ? cluster.onNodes(namesOf(sender)) : cluster;
    if (user == null) {
      return new Caller(null, rightsOf(token.role()), reach, sender);
    }
    Caller reader = reader(checkedUserName(user, Route.USER_HEADER), reach);
    return new Caller(
        user,
        token.role() == Token.Role.NODE ? USER_ON_NODE : reader.rights(),
        reader.scope(),
        sender,
        token.name(),
        Set.of());
  }

  private List<String> namesOf(Sender node) {
    return database
        .read(tables -> tables.nodes().namesAt(node.realm(), requireNonNull(node.address())))
        .stream()
        .filter(node::maySpeakFor)
        .toList();
  }

  /** The server's own user is one too, since the data is that user's to read anyway. */
  private boolean isAdmin(String user) {
    return user.equals("root")
        || user.equals(serverUser)
        || directory.isAmong(user, roles.get().admins());
  }

  private Caller reader(String user, Scope reach) {
    return directory.isAmong(user, roles.get().support())
        ? new Caller(user, SUPPORT, reach, Sender.LOCAL)
        : new Caller(user, USER, reach.ownedBy(user, managedBy(user)), Sender.LOCAL);
  }

  /** Everyone who can be listed, with the accounts that they manage. */
  public Map<String, Set<AccountId>> managers() {
    return Stream.concat(
            database.read(tables -> tables.clusters().managers()).stream(),
            roles.get().managers().stream().flatMap(manager -> UserDirectory.users(manager.who())))
        .distinct()
        .collect(Collectors.toMap(user -> user, this::managedBy));
  }

  private Set<AccountId> managedBy(String user) {
    List<Roles.Manager> configured =
        roles.get().managers().stream()
            .filter(manager -> directory.isAmong(user, manager.who()))
            .toList();
    return database.read(
        tables -> {
          List<AccountId> tops =
              new ArrayList<>(
                  tables.clusters().managedBy(user, clocks.wallMs() - MANAGERS_KEEP_MS));
          for (AccountId known :
              configured.isEmpty() ? List.<AccountId>of() : tables.clusters().accounts()) {
            if (configured.stream()
                .anyMatch(manager -> manager.manages(known.cluster(), known.name()))) {
              tops.add(known);
            }
          }
          configured.forEach(
              manager -> tops.addAll(notOnRecord(manager, tops, tables.clusters().names())));
          return tables.clusters().withSubAccounts(tops);
        });
  }

  /** An account comes on record with its first job, and has its manager before. */
  private static List<AccountId> notOnRecord(
      Roles.Manager manager, List<AccountId> known, List<String> clusters) {
    return manager.accounts().stream()
        .filter(name -> known.stream().map(AccountId::name).noneMatch(name::equalsIgnoreCase))
        .flatMap(
            name ->
                (clusters.isEmpty() ? List.of(requireNonNullElse(manager.cluster(), "")) : clusters)
                    .stream()
                        .filter(cluster -> manager.manages(cluster, name))
                        .map(cluster -> new AccountId(cluster, name)))
        .toList();
  }
}
