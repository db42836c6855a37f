package org.gpuacct.server.web;

import java.util.Locale;
import org.gpuacct.core.Failure;
import org.gpuacct.core.client.Refusal;
import org.gpuacct.server.access.Caller;

/** A page that only says what happened, and what to do. */
public record NoticePage(int status, String title, String text, boolean needsSignIn)
    implements Page {
  static final NoticePage SPENT_LINK =
      new NoticePage(
          Refusal.UNKNOWN_CALLER,
          "This link no longer works",
          "A link signs you in once, within five minutes.",
          true);
  static final NoticePage SIGNED_OUT = new NoticePage(200, "You are signed out", "", true);
  static final NoticePage NO_PAGE =
      new NoticePage(Refusal.NOT_FOUND, "There is no such page", "Check the address.", false);

  static NoticePage of(Refusal refusal, Caller caller) {
    // The sentences are worded for the command line.
    String reason =
        Failure.reason(refusal)
            .replace("choose one with --cluster", "add &cluster=NAME to the address")
            .replace("--cluster takes", "there is")
            .replace(caller.user() + " manages", "you manage");
    String sentence = reason.substring(0, 1).toUpperCase(Locale.ROOT) + reason.substring(1) + ".";
    return switch (refusal.status()) {
      case Refusal.UNKNOWN_CALLER ->
          new NoticePage(
              refusal.status(),
              "Sign in",
              "If someone sent you this address, open it again once you are signed in.",
              true);
      case Refusal.FORBIDDEN ->
          new NoticePage(refusal.status(), "You may not see this", sentence, false);
      case Refusal.NOT_FOUND ->
          new NoticePage(refusal.status(), "Nothing was found", sentence, false);
      default -> new NoticePage(refusal.status(), "This page cannot be shown", sentence, false);
    };
  }

  @Override
  public String template() {
    return "notice.jte";
  }
}
