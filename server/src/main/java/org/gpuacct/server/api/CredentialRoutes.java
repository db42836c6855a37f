package org.gpuacct.server.api;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static org.gpuacct.server.access.Right.ADMINISTER;
import static org.gpuacct.server.access.Right.GET_CREDENTIALS;
import static org.gpuacct.server.api.Operation.get;
import static org.gpuacct.server.api.Operation.post;
import static org.gpuacct.server.api.Parameter.CLUSTER;
import static org.gpuacct.server.api.Parameter.JOB;
import static org.gpuacct.server.api.Parameter.NAME;
import static org.gpuacct.server.api.Parameter.text;
import static org.gpuacct.server.api.Parameter.whole;
import static org.gpuacct.server.api.Parameter.word;

import java.net.URI;
import java.util.List;
import java.util.function.Supplier;
import org.gpuacct.protocol.client.QueryString;
import org.gpuacct.protocol.client.ServerAddress;
import org.gpuacct.protocol.client.Token;
import org.gpuacct.reports.PersonalToken;
import org.gpuacct.reports.SignInLink;
import org.gpuacct.reports.TokenReport;
import org.gpuacct.server.access.Credentials;
import org.gpuacct.server.access.Tokens;

/** The routes that hand out tokens and links. */
public record CredentialRoutes(
    Tokens tokens,
    Credentials credentials,
    Supplier<WebSettings> web,
    Supplier<ServerAddress> address) {
  private static final long MAX_GRACE_MS = 365 * 24 * 3_600_000L;

  public List<Operation> forHosts() {
    return List.of(
        get("tokens", ADMINISTER, "For admins: the hosts' tokens.")
            .gives(TokenReport[].class, _ -> tokens.list()),
        post("tokens/create", ADMINISTER, "For admins: makes a host's token.")
            .named("token_create")
            .takes(
                NAME,
                word("role", "The default is node.", Token.Role.class),
                text("nodes", "The names that it may speak for."),
                CLUSTER)
            .gives(String.class, this::create),
        post("tokens/rotate", ADMINISTER, "For admins: replaces a host's token.")
            .named("token_rotate")
            .takes(NAME, whole("grace_ms", "How long the old one still works."))
            .gives(String.class, this::rotate),
        post("tokens/revoke", ADMINISTER, "For admins: ends a host's token.")
            .named("token_revoke")
            .takes(NAME)
            .does(request -> tokens.revoke(request.required("name"))));
  }

  public List<Operation> forUsers() {
    return List.of(
        get(
                "personal-tokens",
                GET_CREDENTIALS,
                "The caller's personal tokens; for an admin, everyone's.")
            .gives(PersonalToken[].class, request -> credentials.listTokens(request.caller())),
        post(
                "personal-tokens/create",
                GET_CREDENTIALS,
                "Makes a token that reads what the caller may.")
            .named("personal_token_create")
            .takes(
                NAME,
                whole(
                    "until_ms", "When it lapses: in 90 days by default, and in ten years at most."))
            .gives(
                String.class,
                request ->
                    credentials.createToken(
                        request.caller(), request.required("name"), request.timeMs("until_ms"))),
        post("personal-tokens/revoke", GET_CREDENTIALS, "Ends a personal token.")
            .named("personal_token_revoke")
            .takes(NAME, text("user", "For admins: whose it is."))
            .does(
                request ->
                    credentials.revokeToken(
                        request.caller(), request.required("name"), request.text("user"))),
        post(
                "sign-in-link",
                GET_CREDENTIALS,
                "Makes a link that signs the caller, or for admins any user, in to the pages.")
            .named("link")
            .takes(JOB, CLUSTER, text("as", "For admins: the user to sign in as."))
            .gives(SignInLink.class, this::link),
        get("endpoint", ADMINISTER, "For admins: how other hosts find the server.")
            .gives(ServerAddress.class, _ -> address.get()));
  }

  private String create(Request request) {
    Token.Role role = request.word("role", Token.Role.NODE);
    return tokens
        .create(
            request.required("name"),
            role,
            request.text("cluster"),
            request.text("nodes"),
            address.get())
        .encode();
  }

  private String rotate(Request request) {
    String name = request.required("name");
    long graceMs = requireNonNullElse(request.number("grace_ms", 0, MAX_GRACE_MS), 0L);
    return tokens.rotate(name, graceMs, address.get()).encode();
  }

  private SignInLink link(Request request) {
    ServerAddress self = address.get();
    URI url = web.get().url();
    QueryString query =
        QueryString.NONE
            .with("key", credentials.createLink(request.caller(), request.text("as")))
            .with("id", request.text("id"))
            .with("cluster", request.text("cluster"));
    return new SignInLink(
        (url == null ? self.each().getFirst().url() : url) + "/sign-in" + query.text(),
        requireNonNullElse(request.text("as"), requireNonNull(request.caller().user())),
        Credentials.LINK_MS / 1e3,
        url == null && self.pin() != null);
  }
}
