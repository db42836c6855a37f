package org.gpuacct.server.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import gg.jte.ContentType;
import gg.jte.TemplateEngine;
import gg.jte.output.StringOutput;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import java.io.IOException;
import java.net.URI;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.gpuacct.model.Rejection;
import org.gpuacct.protocol.client.HttpRefusal;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.server.access.Caller;
import org.gpuacct.server.access.Credentials;
import org.gpuacct.server.access.Right;
import org.gpuacct.server.api.Authenticator;
import org.gpuacct.server.api.CentreRoutes;
import org.gpuacct.server.api.PolicyRoutes;
import org.gpuacct.server.api.Queries;
import org.gpuacct.server.api.Request;
import org.gpuacct.server.api.Responses;
import org.gpuacct.server.api.SweepRoutes;
import org.jspecify.annotations.Nullable;

/** Serves the pages. They ask the API's own queries, with the caller that it would have. */
public final class Pages {
  private static final String POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
          + "form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

  private final Authenticator authenticator;
  private final Credentials credentials;
  private final Queries queries;
  private final SweepRoutes sweeps;
  private final CentreRoutes centre;
  private final PolicyRoutes policy;
  private final TemplateEngine templates = TemplateEngine.createPrecompiled(ContentType.Html);

  public Pages(
      Authenticator authenticator,
      Credentials credentials,
      Queries queries,
      SweepRoutes sweeps,
      CentreRoutes centre,
      PolicyRoutes policy) {
    this.centre = centre;
    this.sweeps = sweeps;
    this.authenticator = authenticator;
    this.credentials = credentials;
    this.queries = queries;
    this.policy = policy;
  }

  /** It takes every path that is left, so it comes last. */
  public void addTo(RoutesConfig routes) {
    Responses.addGet(routes, "/", context -> redirect(context, "jobs"));
    routes.get(
        "/sign-in",
        context -> signIn(context, name -> context.queryParam(name), /* isConfirmed= */ false));
    // A mail program's check of a link must not use it up.
    routes.head("/sign-in", _ -> {});
    routes.post(
        "/sign-in",
        context -> signIn(context, name -> context.formParam(name), /* isConfirmed= */ true));
    routes.post("/sign-out", this::signOut);
    Responses.addGet(routes, "/sign-out", this::afterSignOut);
    String period = " cluster days from to zone";
    add(
        routes,
        "/jobs",
        Right.READ_JOBS,
        "mine search name node state user account partition sort order running after" + period,
        request -> JobsPage.of(queries, request));
    add(
        routes,
        "/job",
        Right.READ_JOBS,
        "id attempt cluster record_id since_ms until_ms all_gpus after",
        request -> JobPage.of(queries, request));
    String chosen = "id name mine user account partition cluster since_ms until_ms";
    add(routes, "/sweep", Right.READ_JOBS, chosen, request -> SweepPage.of(sweeps, request));
    add(routes, "/fit", Right.READ_JOBS, chosen, request -> new FitPage(sweeps.fit(request)));
    add(
        routes,
        "/compare",
        Right.READ_JOBS,
        "id cluster",
        request -> new ComparePage(sweeps.compare(request)));
    add(
        routes,
        "/accounts",
        Right.READ_REPORTS,
        "sort order" + period,
        request -> AccountsPage.of(queries, request));
    add(
        routes,
        "/account",
        Right.READ_REPORTS,
        "name sort order" + period,
        request -> AccountPage.of(queries, request));
    add(
        routes,
        "/cluster",
        Right.READ_CLUSTER,
        "by all" + period,
        request -> ClusterPage.of(queries, policy, request));
    add(
        routes,
        "/report",
        Right.READ_REPORTS,
        "period account partition cluster",
        request -> new ReportPage(centre.report(request)));
    Assets.addTo(routes);
    Responses.addGet(routes, "/<path>", this::unknown);
  }

  private void add(
      RoutesConfig routes,
      String path,
      Right right,
      String parameters,
      Function<Request, Page> maker) {
    Responses.addGet(
        routes,
        path,
        context -> {
          Request request = blank(Caller.NOBODY);
          try {
            request = blank(authenticator.of(context));
            request.caller().require(right);
            request = filled(context, request.caller());
            request.refuseUnknown(List.of(parameters.split(" ", -1)));
            Request asked = request;
            send(
                context,
                request,
                authenticator.limits().pass(request.caller(), () -> maker.apply(asked)));
          } catch (Rejection e) {
            send(context, request, NoticePage.of(HttpRefusal.of(e), request));
          } catch (HttpRefusal e) {
            send(context, request, NoticePage.of(e, request));
          } catch (RuntimeException e) {
            send(
                context,
                request,
                NoticePage.of(new HttpRefusal(500, Responses.failed(context, e)), request));
          }
        });
  }

  /** The redirect takes the key out of the address bar. */
  private void signIn(
      Context context, Function<String, @Nullable String> given, boolean isConfirmed)
      throws IOException {
    String key = requireNonNullElse(given.apply("key"), "");
    String id = given.apply("id");
    String cluster = given.apply("cluster");
    Caller reader = reader(context);
    Optional<String> other =
        credentials
            .userOfLink(key)
            .filter(user -> reader.user() != null && !user.equals(reader.user()));
    if (other.isPresent() && !isConfirmed) {
      send(
          context,
          blank(reader),
          new SwitchPage(other.get(), key, id, cluster, authenticator.isProxied(context)));
      return;
    }
    Optional<String> session = credentials.signIn(key, Authenticator.place(context));
    if (session.isPresent()) {
      Authenticator.session(context).ifPresent(credentials::signOut);
      setCookie(context, session.get(), Credentials.SESSION_MS);
    }
    // A second click in the same browser finds its reader signed in.
    if (session.isPresent() || reader.user() != null) {
      redirect(context, id == null ? "jobs" : PageText.link(id, null, cluster));
    } else {
      send(context, blank(Caller.NOBODY), NoticePage.SPENT_LINK);
    }
  }

  private Caller reader(Context context) throws IOException {
    try {
      return authenticator.of(context);
    } catch (HttpRefusal | Rejection unknown) {
      return Caller.NOBODY;
    }
  }

  /** A browser keeps the address to which the form was sent. */
  private void afterSignOut(Context context) throws IOException {
    if (reader(context).user() == null) {
      send(context, blank(Caller.NOBODY), NoticePage.SIGNED_OUT);
    } else {
      redirect(context, "jobs");
    }
  }

  private void signOut(Context context) {
    Authenticator.session(context).ifPresent(credentials::signOut);
    setCookie(context, "", 0);
    send(context, blank(Caller.NOBODY), NoticePage.SIGNED_OUT);
  }

  private void unknown(Context context) {
    if (context.path().startsWith("/api/")) {
      throw new HttpRefusal(
          HttpRefusal.NOT_FOUND,
          "there is no such route for GET; " + Route.get("openapi.json").path() + " lists them");
    }
    send(context, blank(Caller.NOBODY), NoticePage.NO_PAGE);
  }

  /** With no path of its own, a cookie holds for the folder in which the browser sees the pages. */
  private void setCookie(Context context, String secret, long lifeMs) {
    URI url = authenticator.web().get().url();
    boolean isSecure = url == null ? context.req().isSecure() : url.getScheme().equals("https");
    context.header(
        "Set-Cookie",
        "%s=%s; Max-Age=%d; HttpOnly; SameSite=Lax%s"
            .formatted(
                Authenticator.cookieName(context),
                secret,
                lifeMs / 1000,
                isSecure ? "; Secure" : ""));
  }

  /** A relative one would go astray from a prefix that was typed without its last slash. */
  private void redirect(Context context, String page) {
    String prefix = authenticator.web().get().prefix();
    context
        .status(303)
        .header(
            "Location",
            context.path().equals("/") && !prefix.isEmpty()
                ? prefix + "/" + page
                : root(context) + page)
        .header("Cache-Control", "no-store");
  }

  private void send(Context context, Request request, Page page) {
    StringOutput html = new StringOutput();
    PageRequest visit =
        new PageRequest(
            page instanceof JobsPage jobs ? jobs.address() : request,
            root(context),
            Authenticator.session(context).isPresent());
    templates.render(page.template(), Map.of("visit", visit, "page", page), html);
    context
        .status(page instanceof NoticePage notice ? notice.status() : 200)
        .header("Content-Security-Policy", POLICY)
        .header("Referrer-Policy", "same-origin");
    Responses.send(context, "text/html; charset=utf-8", html.toString().getBytes(UTF_8));
  }

  private static String root(Context context) {
    return "../".repeat((int) context.path().chars().filter(letter -> letter == '/').count() - 1);
  }

  private static Request blank(Caller caller) {
    return new Request(Map.of(), caller);
  }

  /** A form sends its empty fields too, and mail and chat programs add marks of their own. */
  private static Request filled(Context context, Caller caller) {
    Map<String, List<String>> parameters = new LinkedHashMap<>();
    Request.parametersOf(context)
        .forEach(
            (name, values) -> {
              List<String> filled =
                  values.stream().map(String::strip).filter(value -> !value.isEmpty()).toList();
              if (!filled.isEmpty() && !name.matches("utm_\\w+|\\w+clid")) {
                parameters.put(name, filled);
              }
            });
    return new Request(parameters, caller);
  }
}
