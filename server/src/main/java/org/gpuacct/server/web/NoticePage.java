package org.gpuacct.server.web;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.model.Failure;
import org.gpuacct.model.Units;
import org.gpuacct.protocol.client.HttpRefusal;
import org.gpuacct.server.access.Caller;
import org.gpuacct.server.api.Request;

/** A page that only says what happened, and what to do. */
public record NoticePage(int status, String title, String text, Next next) implements Page {
  /** What it offers. */
  public enum Next {
    SIGN_IN,
    OTHER_PERIOD,
    OWN_JOBS
  }

  static final NoticePage SPENT_LINK =
      new NoticePage(
          HttpRefusal.UNKNOWN_CALLER,
          "This link no longer works",
          "A link signs you in once, within five minutes.",
          Next.SIGN_IN);
  static final NoticePage SIGNED_OUT = new NoticePage(200, "You are signed out", "", Next.SIGN_IN);
  static final NoticePage NO_PAGE =
      new NoticePage(
          HttpRefusal.NOT_FOUND, "There is no such page", "Check the address.", Next.OWN_JOBS);

  private static final String ASK = " If you should be able to see it, ask the cluster's admin.";
  private static final Pattern PARAMETER =
      Pattern.compile("(?s)the parameter (.*?) (is unknown|is missing|is given|must|may|has).*");

  static NoticePage of(HttpRefusal refusal, Request request) {
    int status = refusal.status();
    String reason = Failure.reason(refusal);
    Matcher parameter = PARAMETER.matcher(reason);
    if (parameter.matches()) {
      return ofAddress(parameter.group(1), parameter.group(2), request);
    }
    String sentence = inThePagesWords(reason, request.caller());
    return switch (status) {
      case HttpRefusal.UNKNOWN_CALLER ->
          new NoticePage(
              status,
              "Sign in",
              "If someone sent you this address, open it again once you are signed in.",
              Next.SIGN_IN);
      case HttpRefusal.FORBIDDEN ->
          new NoticePage(status, "You may not see this", sentence + ASK, Next.OWN_JOBS);
      case HttpRefusal.NOT_FOUND ->
          new NoticePage(status, "Nothing was found", sentence + ASK, Next.OWN_JOBS);
      case HttpRefusal.BAD_REQUEST ->
          new NoticePage(status, "Choose another period", sentence, Next.OTHER_PERIOD);
      case HttpRefusal.CONFLICT -> new NoticePage(status, "Which job?", sentence, Next.OWN_JOBS);
      default ->
          new NoticePage(
              status,
              "This page cannot be shown",
              "The server is too busy, or has a fault. Try again in a minute, and tell the cluster's admin if it goes on.",
              Next.OWN_JOBS);
    };
  }

  private static NoticePage ofAddress(String name, String fault, Request request) {
    String value =
        Units.shortened(request.parameters().getOrDefault(name, List.of("")).getFirst(), 50);
    return new NoticePage(
        HttpRefusal.BAD_REQUEST,
        "This address is not right",
        (fault.equals("is missing")
                ? "A part of it is missing"
                : "This page cannot use its part `" + name + "=" + value + "`")
            + ". If someone sent it to you, ask them to copy all of it again.",
        name.matches("days|zone") ? Next.OTHER_PERIOD : Next.OWN_JOBS);
  }

  /** The sentences are worded for the command line and the API. */
  private static String inThePagesWords(String reason, Caller caller) {
    String text =
        reason
            .replace("choose one with --cluster", "add &cluster=NAME to the address")
            .replace("--cluster takes", "there is")
            .replace("has this record_id", "is at this address")
            .replaceFirst("; `gpuacct (jobs|account)`.*", "")
            .replace(caller.user() + " manages", "you manage");
    return text.substring(0, 1).toUpperCase(Locale.ROOT) + text.substring(1) + ".";
  }

  @Override
  public String template() {
    return "notice.jte";
  }
}
