package org.gpuacct.server.api;

import static java.util.Objects.requireNonNull;

import java.net.URI;
import java.util.List;
import java.util.function.Supplier;
import org.gpuacct.core.client.QueryString;
import org.gpuacct.core.client.ServerAddress;
import org.gpuacct.core.report.PersonalToken;
import org.gpuacct.core.report.SignInLink;
import org.gpuacct.server.access.Passes;

/** The routes that hand out links and personal tokens. */
public record PassCalls(Passes passes, Supplier<WebSettings> web) {
  SignInLink link(Request request, ServerAddress self) {
    URI url = web.get().url();
    QueryString query =
        QueryString.NONE
            .with("key", passes.createLink(request.caller()))
            .with("id", request.text("id"))
            .with("cluster", request.text("cluster"));
    return new SignInLink(
        (url == null ? self.each().getFirst().url() : url) + "/sign-in" + query.text(),
        requireNonNull(request.caller().user()),
        Passes.LINK_MS / 1e3,
        url == null && self.pin() != null);
  }

  String createToken(Request request) {
    return passes.createToken(
        request.caller(), request.required("name"), request.timeMs("until_ms"));
  }

  List<PersonalToken> listTokens(Request request) {
    return passes.listTokens(request.caller());
  }

  void revokeToken(Request request) {
    passes.revokeToken(request.caller(), request.required("name"), request.text("user"));
  }
}
