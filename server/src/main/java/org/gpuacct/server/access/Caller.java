package org.gpuacct.server.access;

import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.nio.file.attribute.UserPrincipal;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/** A user, as the kernel names the other end of the Unix socket. */
public record Caller(String user, boolean isAdmin) {

  /** The server's own user is an admin too, since the data is that user's to read anyway. */
  public static Caller of(SocketChannel connection, UserPrincipal serverUser) throws IOException {
    UserPrincipal peer = connection.getOption(ExtendedSocketOptions.SO_PEERCRED).user();
    return new Caller(peer.getName(), peer.getName().equals("root") || peer.equals(serverUser));
  }

  /** The one user whose jobs this caller sees; null for everyone's. */
  public @Nullable String ownerLimit() {
    return isAdmin ? null : user;
  }

  public boolean maySeeJobOf(String owner) {
    return isAdmin || user.equals(owner);
  }

  public boolean maySeeUnassignedUse() {
    return isAdmin;
  }

  public boolean maySendData() {
    return isAdmin;
  }
}
