package org.gpuacct.protocol.client;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Optional;
import org.gpuacct.host.text.TextInput;
import org.gpuacct.model.Failure;

/** The server that the token in a file names. A new token counts from the next request on. */
public final class TokenFile implements Endpoint {

  private final Path file;
  private Token token;
  private Endpoint endpoint;

  public TokenFile(Path file) {
    this.file = file;
    token = read(file);
    endpoint = RemoteEndpoint.withToken(token);
  }

  public static Token read(Path file) {
    try (InputStream _ = Files.newInputStream(file)) {
      if (Files.getPosixFilePermissions(file).contains(PosixFilePermission.OTHERS_READ)) {
        throw new Failure(
            "every user can read the token in "
                + file
                + "; run `chmod o-rwx` on it, and rotate it if it has lain there for long");
      }
      return Token.find(TextInput.ofSmallFile(file))
          .orElseThrow(
              () ->
                  new Failure(
                      file
                          + " holds no whole token; put into it all that `gpuacct token create` printed"));
    } catch (IOException e) {
      throw new Failure(
          "the token cannot be read ("
              + Failure.reason(e)
              + "); the agent's user must own the file",
          e);
    }
  }

  @Override
  public Connection connect() {
    return current().connect();
  }

  @Override
  public Optional<String> authorization() {
    return current().authorization();
  }

  @Override
  public synchronized String toString() {
    return endpoint.toString();
  }

  private synchronized Endpoint current() {
    Token now = read(file);
    // A record's own equals would cost every node the memory for linking it.
    if (!now.secret().equals(token.secret())) {
      token = now;
      endpoint = RemoteEndpoint.withToken(now);
    }
    return endpoint;
  }
}
