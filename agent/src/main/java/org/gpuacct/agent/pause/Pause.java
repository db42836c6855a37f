package org.gpuacct.agent.pause;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.gpuacct.host.Disk;
import org.gpuacct.schedulers.KeyValues;
import org.jspecify.annotations.Nullable;

/**
 * An admin's word to the agent to keep away from the drivers. It is a file, so it outlasts a
 * restart of the agent, and holds the time at which it ends.
 */
public record Pause(Path folder) {
  /** What the agent has done about it. */
  public enum Answer {
    RELEASED,
    /** A call that hangs keeps a driver open. */
    STUCK
  }

  public void begin(long untilMs) throws IOException {
    Files.deleteIfExists(answerFile());
    Disk.replace(file(), ("1 " + untilMs).getBytes(UTF_8));
  }

  public void end() throws IOException {
    Files.deleteIfExists(file());
  }

  /** Empty unless one is in force. */
  public OptionalLong untilMs(long nowMs) {
    String text = read(file());
    long untilMs =
        text.startsWith("1 ") ? requireNonNullElse(KeyValues.number(text.substring(2)), 0L) : 0;
    return untilMs > nowMs ? OptionalLong.of(untilMs) : OptionalLong.empty();
  }

  /** Empty while the agent reads the GPUs. */
  public Optional<Answer> answer() {
    String text = read(answerFile());
    return Stream.of(Answer.values()).filter(answer -> answer.name().equals(text)).findFirst();
  }

  void setAnswer(@Nullable Answer answer) throws IOException {
    if (answer == null) {
      Files.deleteIfExists(answerFile());
    } else if (!answer().equals(Optional.of(answer))) {
      Disk.replace(answerFile(), answer.name().getBytes(UTF_8));
    }
  }

  private Path file() {
    return folder.resolve("pause");
  }

  private Path answerFile() {
    return folder.resolve("paused");
  }

  private static String read(Path file) {
    try {
      return file.toFile().exists() ? Files.readString(file, ISO_8859_1) : "";
    } catch (IOException justRemoved) {
      return "";
    }
  }
}
