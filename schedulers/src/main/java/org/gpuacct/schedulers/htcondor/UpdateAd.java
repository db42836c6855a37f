package org.gpuacct.schedulers.htcondor;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gpuacct.host.Disk;
import org.gpuacct.host.Secrets;

/**
 * A sandbox's {@code .update.ad}, from which the starter copies usage into all of the job's
 * records.
 *
 * <p>Before HTCondor 25 its folder belongs to the job's owner, who can put anything there at any
 * moment. So no link is followed, and nothing is created or changed there but by one rename.
 */
final class UpdateAd {
  static final Path NAME = Path.of(".update.ad");
  private static final Path NESTED = Path.of("htcondor");
  private static final int MAX_BYTES = 1 << 20;

  private UpdateAd() {}

  /** The folder of the file. */
  static Path folderIn(Path sandbox) throws IOException {
    boolean isCondors =
        Files.getOwner(sandbox, LinkOption.NOFOLLOW_LINKS)
            .equals(Files.getOwner(requireNonNull(sandbox.getParent())));
    return isCondors && Files.isDirectory(sandbox.resolve(NESTED), LinkOption.NOFOLLOW_LINKS)
        ? sandbox.resolve(NESTED)
        : sandbox;
  }

  /**
   * Puts gpuacct's lines in the place of any that set the same attributes, and keeps the others.
   */
  static void write(Path sandbox, List<String> lines) throws IOException {
    Path execute = requireNonNull(sandbox.getParent());
    try (DirectoryStream<Path> listing = Files.newDirectoryStream(execute);
        SecureDirectoryStream<Path> outer = (SecureDirectoryStream<Path>) listing;
        SecureDirectoryStream<Path> folder =
            outer.newDirectoryStream(
                execute.relativize(folderIn(sandbox)), LinkOption.NOFOLLOW_LINKS)) {
      String old = read(folder, NAME);
      String text =
          Stream.concat(
                  old.lines().filter(line -> !line.isBlank() && !UsageAds.isOwn(line)),
                  lines.stream())
              .collect(Collectors.joining("\n", "", "\n"));
      if (!text.equals(old)) {
        Path draft = execute.resolve(".gpuacct-" + Secrets.hex(8));
        try {
          Disk.setRights(
              Files.writeString(draft, text, ISO_8859_1, StandardOpenOption.CREATE_NEW),
              "rw-r--r--");
          outer.move(draft.getFileName(), folder, NAME);
        } finally {
          Files.deleteIfExists(draft);
        }
      }
    }
  }

  /** Another file of the sandbox, with the same care. */
  static String readBeside(Path sandbox, Path name) throws IOException {
    try (DirectoryStream<Path> listing =
            Files.newDirectoryStream(requireNonNull(sandbox.getParent()));
        SecureDirectoryStream<Path> folder =
            ((SecureDirectoryStream<Path>) listing)
                .newDirectoryStream(sandbox.getFileName(), LinkOption.NOFOLLOW_LINKS)) {
      return read(folder, name);
    }
  }

  /** Gives only what anyone could read. Opening for writing too keeps a pipe from blocking. */
  private static String read(SecureDirectoryStream<Path> folder, Path name) throws IOException {
    try {
      PosixFileAttributes file =
          folder
              .getFileAttributeView(name, PosixFileAttributeView.class, LinkOption.NOFOLLOW_LINKS)
              .readAttributes();
      if (!file.isRegularFile()
          || file.size() > MAX_BYTES
          || !file.permissions().contains(PosixFilePermission.OTHERS_READ)) {
        return "";
      }
      try (SeekableByteChannel channel =
          folder.newByteChannel(
              name,
              Set.of(
                  StandardOpenOption.READ, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS))) {
        if (channel.size() != file.size()) {
          throw new IOException(name + " was replaced while it was read");
        }
        return new String(
            Channels.newInputStream(channel).readNBytes((int) file.size()), ISO_8859_1);
      }
    } catch (NoSuchFileException notYet) {
      return "";
    }
  }
}
