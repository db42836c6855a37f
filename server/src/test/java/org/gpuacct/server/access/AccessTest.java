package org.gpuacct.server.access;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.gpuacct.server.Bench.MINUTE;
import static org.gpuacct.server.Bench.T;
import static org.gpuacct.server.Bench.attempt;
import static org.gpuacct.server.Bench.held;
import static org.gpuacct.server.Bench.load;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.gpuacct.host.Disk;
import org.gpuacct.model.Allocation;
import org.gpuacct.model.JobState;
import org.gpuacct.model.SchedulerSyntax;
import org.gpuacct.protocol.client.ServerAddress;
import org.gpuacct.protocol.client.Token;
import org.gpuacct.protocol.format.AccountTree;
import org.gpuacct.reports.JobReport;
import org.gpuacct.reports.PersonalToken;
import org.gpuacct.reports.TokenReport;
import org.gpuacct.reports.advice.AdviceSettings;
import org.gpuacct.server.Bench;
import org.gpuacct.server.query.JobReviewer;
import org.gpuacct.server.query.Jobs;
import org.gpuacct.server.store.AccountId;
import org.gpuacct.server.store.AttemptFilter;
import org.gpuacct.server.store.AttemptRow;
import org.gpuacct.server.store.CredentialTable;
import org.gpuacct.server.store.Listing;
import org.gpuacct.server.store.Scope;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What depends on time or on a second host. HostsTest walks the routes. */
class AccessTest {
  private static final ServerAddress SERVER = new ServerAddress("https://head:9480", null);

  @TempDir Path folder;
  @AutoClose private Bench bench;
  private Tokens tokens;
  private Access access;

  @BeforeEach
  void open() {
    bench = new Bench(folder);
    tokens = new Tokens(bench.database, bench.clocks);
    Roles roles =
        new Roles(
            List.of(),
            List.of(),
            List.of(new Roles.Manager(List.of("erin"), List.of("physics"), "other")),
            true);
    access = new Access(bench.database, tokens, List.of(), () -> roles, bench.clocks);
  }

  @Test
  void aScopeCanLeaveOutWhatAnAccountRanBeforeATime() {
    for (int hour = 0; hour < 2; hour++) {
      long startMs = Bench.T + hour * Bench.HOUR;
      bench.survey(
          Bench.attempt("c", "job" + hour, "bob", "reused", 1),
          JobState.COMPLETED,
          startMs,
          startMs + Bench.MINUTE);
    }
    Scope scope =
        Scope.ALL.ownedBy("alice", Map.of(new AccountId("c", "reused"), Bench.T + Bench.HOUR));

    assertThat(
            bench.database.<List<AttemptRow>>read(
                tables -> tables.search().after(0, AttemptFilter.all(scope), 9)))
        .extracting(AttemptRow::label)
        .containsExactly("job1");
  }

  private Caller host(Token token, String address) {
    return access.overNetwork("Bearer " + token.secret(), null, address);
  }

  private List<JobReport> seenBy(Caller caller) {
    return new Jobs(bench.database, new JobReviewer(() -> AdviceSettings.DEFAULT), bench.clocks)
        .list(AttemptFilter.all(caller.scope()), Listing.newest(9));
  }

  @Test
  void aRotatedTokenLastsForItsGraceAndARevokedOneNoLonger() throws IOException {
    Token first = tokens.create("image", Token.Role.NODE, "c", null, SERVER);
    Token second = tokens.rotate("image", MINUTE, SERVER);
    assertThat(host(first, "a").rights())
        .isEqualTo(host(second, "a").rights())
        .contains(Right.SEND_SAMPLES);

    bench.clocks.advance(MINUTE);
    assertThatThrownBy(() -> host(first, "a")).hasMessageContaining("has been replaced");
    tokens.rotate("image", MINUTE, SERVER);
    assertThat(tokens.list())
        .extracting(TokenReport::state)
        .containsExactly("active", "retiring", "expired");

    tokens.revoke("image");
    assertThatThrownBy(() -> host(second, "a")).hasMessageContaining("has been revoked");
    for (Path file : Disk.list(folder)) {
      assertThat(Files.readString(file, ISO_8859_1))
          .doesNotContain(first.secret(), second.secret());
    }
  }

  @Test
  void nodesThatShareATokenNeitherReadNorWriteEachOthers() {
    Token image = tokens.create("image", Token.Role.NODE, "c", "gpu*", SERVER);
    Sender a = host(image, "10.0.0.1").sender();
    Sender b = host(image, "10.0.0.2").sender();
    Allocation first = held(attempt("c", "1", "alice", null, 1), "gpu1", 0, T, null);
    bench.send(a, "gpu1", List.of(first), load("gpu1", 0, T, T + MINUTE, 900));
    bench.send(b, "gpu2", List.of(held(attempt("c", "2", "bob", null, 1), "gpu2", 0, T, null)));

    bench.send(b, "gpu2", List.of(), load("gpu1", 0, T + MINUTE, T + 9 * MINUTE, 0));
    assertThat(seenBy(host(image, "10.0.0.1")))
        .extracting(JobReport::job, JobReport::utilizationPct)
        .containsExactly(tuple("1", 90.0));
    assertThat(seenBy(host(image, "10.0.0.2"))).extracting(JobReport::job).containsExactly("2");
    assertThat(seenBy(host(image, "10.0.0.3"))).isEmpty();
    assertThatThrownBy(() -> bench.send(b, "gpu1", List.of()))
        .hasMessageContaining("another address");
    assertThatThrownBy(() -> bench.send(b, "gpu2", List.of(first)))
        .hasMessageContaining("another address");
    assertThatThrownBy(() -> bench.send(b, "login", List.of())).hasMessageContaining("is for gpu*");
    assertThatThrownBy(
            () ->
                bench.send(
                    b,
                    "gpu2",
                    List.of(held(attempt("d", "1", "bob", null, 1), "gpu2", 0, T, null))))
        .hasMessageContaining("--cluster d");

    bench.clocks.advance(5 * MINUTE);
    bench.send(host(image, "10.0.0.3").sender(), "gpu1", List.of());
    assertThat(seenBy(host(image, "10.0.0.3"))).as("a node that has moved").hasSize(1);
  }

  @Test
  void aManagerHasSubAccountsOnOneClusterWhileTheStewardConfirmsIt() {
    bench.survey(attempt("c", "1", "bob", "lattice", 1), JobState.RUNNING, T, null);
    bench.survey(attempt("c", "2", "bob", "chem", 1), JobState.RUNNING, T, null);
    bench.survey(attempt("other", "3", "bob", "physics", 1), JobState.RUNNING, T, null);
    bench.ingest.accept(
        Sender.LOCAL,
        new AccountTree(
            "c",
            List.of(
                new AccountTree.Account("physics", null, List.of("carol")),
                new AccountTree.Account("lattice", "physics", List.of())),
            SchedulerSyntax.NONE));

    assertThat(seenBy(access.onThisHost("carol"))).extracting(JobReport::job).containsExactly("1");
    assertThat(seenBy(access.onThisHost("erin"))).extracting(JobReport::job).containsExactly("3");
    Token login = tokens.create("login", Token.Role.LOGIN, "c", null, SERVER);
    assertThat(seenBy(access.overNetwork("Bearer " + login.secret(), "bob", "a")))
        .extracting(JobReport::job)
        .containsExactlyInAnyOrder("1", "2");

    bench.clocks.advance(6 * MINUTE);
    assertThat(seenBy(access.onThisHost("carol"))).isEmpty();
  }

  @Test
  void onlyAnAdminGetsALinkAsAnotherUserAndThenSeesWhatThatUserSees() {
    Credentials credentials = new Credentials(bench.database, bench.clocks);
    String key = credentials.createLink(access.onThisHost("root"), "alice");
    Caller session =
        access.withSession(credentials.signIn(key, "7").orElseThrow(), "7").orElseThrow();

    assertThat(session.scope()).isEqualTo(access.onThisHost("alice").scope());
    assertThat(Right.READING).containsAll(session.rights());
    assertThatThrownBy(() -> credentials.createLink(access.onThisHost("alice"), "root"))
        .hasMessageContaining("admin");
  }

  @Test
  void aLinkASessionAndATokenEachEndInTheirTime() throws IOException {
    Credentials credentials = new Credentials(bench.database, bench.clocks);
    Caller alice = access.onThisHost("daemon");
    String late = credentials.createLink(alice, null);
    String key = credentials.createLink(alice, null);
    String token =
        credentials.createToken(alice, "script", bench.clocks.wallMs() + 24 * 60 * MINUTE);
    assertThat(access.withSession(key, "7")).as("a key is no session").isEmpty();
    assertThat(credentials.signIn(token, "7")).as("a token is no key").isEmpty();
    String session = credentials.signIn(key, "7").orElseThrow();
    assertThat(credentials.signIn(key, "7")).isEmpty();
    for (Path file : Disk.list(folder)) {
      assertThat(Files.readString(file, ISO_8859_1)).doesNotContain(late, session, token);
    }

    assertThat(access.withSession(session, "8")).as("another user of the host").isEmpty();
    bench.clocks.advance(5 * MINUTE);
    assertThat(credentials.signIn(late, "7")).isEmpty();
    assertThat(access.withSession(session, "7").orElseThrow().scope()).isEqualTo(alice.scope());
    bench.clocks.advance(12 * 60 * MINUTE);
    assertThat(access.withSession(session, "7")).isEmpty();
    assertThat(access.overNetwork("Bearer " + token, "root", "a").user()).isEqualTo("daemon");
    bench.clocks.advance(12 * 60 * MINUTE);
    assertThatThrownBy(() -> access.overNetwork("Bearer " + token, null, "a"))
        .hasMessageContaining("has ended");
  }

  @Test
  void aPassSeesNoMoreThanTheHostThatVouchedForItAndEndsWithThatHostsToken() {
    bench.survey(attempt("c", "1", "root", "x", 1), JobState.RUNNING, T, null);
    bench.survey(attempt("c", "2", "bob", "x", 1), JobState.RUNNING, T, null);
    bench.survey(attempt("other", "3", "root", "x", 1), JobState.RUNNING, T, null);
    Credentials credentials = new Credentials(bench.database, bench.clocks);
    Token login = tokens.create("login", Token.Role.LOGIN, "c", null, SERVER);
    String session =
        credentials
            .signIn(
                credentials.createLink(
                    access.overNetwork("Bearer " + login.secret(), "root", "a"), null),
                "7")
            .orElseThrow();
    assertThat(seenBy(access.withSession(session, "7").orElseThrow()))
        .extracting(JobReport::job)
        .containsExactly("1");

    credentials.createToken(access.onThisHost("root"), "prometheus", null);
    Caller vouched = access.overNetwork("Bearer " + login.secret(), "root", "a");
    assertThat(credentials.listTokens(vouched)).isEmpty();
    assertThatThrownBy(() -> credentials.revokeToken(vouched, "prometheus", null))
        .hasMessageContaining("has no token");

    tokens.revoke("login");
    assertThat(access.withSession(session, "7")).isEmpty();
  }

  @Test
  void aTokenIsDeletedOnceItsOwnerHasBeenGoneForAWeekOrIsSomeoneElse() {
    Credentials credentials = new Credentials(bench.database, bench.clocks);
    Map<String, Long> uids = Map.of("left-long-ago", 5L, "daemon", 5L, "root", 0L);
    uids.forEach(
        (user, uid) ->
            bench.database.write(
                tables ->
                    tables
                        .credentials()
                        .insert(
                            new CredentialTable.Row(
                                CredentialTable.Kind.TOKEN,
                                user,
                                "t",
                                user,
                                null,
                                null,
                                T,
                                null,
                                T + 99_999 * MINUTE,
                                uid,
                                null))));
    Supplier<Stream<String>> afterTurn =
        () -> {
          new CredentialOwners(bench.database, bench.clocks).turn();
          return credentials.listTokens(access.onThisHost("root")).stream()
              .map(PersonalToken::user);
        };

    assertThat(afterTurn.get()).containsExactlyInAnyOrder("left-long-ago", "root");
    bench.clocks.advance(8 * 24 * 60 * MINUTE);
    assertThat(afterTurn.get()).containsExactly("root");
    assertThatThrownBy(() -> credentials.createToken(access.onThisHost("left-long-ago"), "t", null))
        .hasMessageContaining("does not know the account");
  }
}
