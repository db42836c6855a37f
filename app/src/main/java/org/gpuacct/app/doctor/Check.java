package org.gpuacct.app.doctor;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.format.FormatException;

/**
 * One step of the way from a driver to a mail. Its components are the JSON fields.
 *
 * @param state ok, skipped, warning or failed
 * @param detail of a warning or a failure, its cause and its fix
 */
public record Check(String name, String state, String detail) {
  /** Its name is the caller's to give. */
  record Verdict(String state, String detail) {}

  static Verdict ok(String detail) {
    return new Verdict("ok", detail);
  }

  static Verdict skipped(String detail) {
    return new Verdict("skipped", detail);
  }

  static Verdict warning(String detail) {
    return new Verdict("warning", detail);
  }

  /** Fails for the first of some faults. */
  static Verdict unless(List<String> faults, String otherwise) {
    return faults.isEmpty() ? ok(otherwise) : new Verdict("failed", faults.getFirst());
  }

  /** It fails by throwing. */
  interface Step {
    Verdict take() throws IOException;
  }

  static Check of(String name, Step step) {
    try {
      Verdict verdict = step.take();
      return new Check(name, verdict.state(), verdict.detail());
    } catch (Failure | FormatException | IOException | UncheckedIOException e) {
      return failed(name, e);
    }
  }

  public static Check failed(String name, Exception fault) {
    return new Check(name, "failed", Failure.reason(fault));
  }

  public boolean fails() {
    return state.equals("failed");
  }
}
