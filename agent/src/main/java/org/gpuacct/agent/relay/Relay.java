package org.gpuacct.agent.relay;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.URLEncoder;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import jdk.net.ExtendedSocketOptions;
import org.gpuacct.host.Disk;
import org.gpuacct.host.Log;
import org.gpuacct.host.Worker;
import org.gpuacct.model.Failure;
import org.gpuacct.protocol.client.Connection;
import org.gpuacct.protocol.client.Endpoint;
import org.gpuacct.protocol.client.HttpMessage;
import org.gpuacct.protocol.client.HttpRefusal;
import org.gpuacct.protocol.client.LocalEndpoint;
import org.gpuacct.protocol.client.Route;
import org.gpuacct.protocol.client.UnixConnection;

/**
 * Passes requests from the Unix socket on to the server, with this host's token and the caller's
 * name. Of a request it keeps the method, the target and the body, and nothing else.
 */
public final class Relay implements AutoCloseable {
  private static final int MAX_CALLS = 128;
  private static final int MAX_CALLS_PER_USER = 16;
  private static final int MAX_BODY_BYTES = 32 << 10;
  private static final long CALLER_SILENCE_MS = 5_000;
  private static final Pattern REQUEST =
      Pattern.compile("(GET|POST) (" + Route.PREFIX + "[!-~]*) HTTP/1\\.[01]\r\n");

  private final Path socket;
  private final Endpoint server;
  private final ServerSocketChannel listener;
  private final Worker acceptor = new Worker("relay", this::accept);
  private final List<String> callers = new ArrayList<>();

  private Relay(Path socket, Endpoint server) throws IOException {
    this.socket = socket;
    this.server = server;
    new LocalEndpoint(socket).clear();
    listener =
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
            .bind(UnixDomainSocketAddress.of(socket), 1024);
    Disk.setRights(socket, "rw-rw-rw-");
  }

  public static Relay start(Path socket, Endpoint server) {
    try {
      Relay relay = new Relay(socket, server);
      relay.acceptor.start();
      return relay;
    } catch (IOException e) {
      throw new Failure(
          "the agent cannot listen at "
              + socket
              + " ("
              + Failure.reason(e)
              + "); its user must own that folder",
          e);
    }
  }

  @Override
  public void close() {
    try (acceptor;
        listener) {
      Files.deleteIfExists(socket);
    } catch (IOException e) {
      Log.say(socket + " cannot be removed: " + Failure.reason(e));
    }
  }

  private long accept() throws IOException {
    SocketChannel channel;
    try {
      channel = listener.accept();
    } catch (ClosedChannelException stopping) {
      return Long.MAX_VALUE;
    }
    String user = channel.getOption(ExtendedSocketOptions.SO_PEERCRED).user().getName();
    Connection caller = new UnixConnection(channel, CALLER_SILENCE_MS);
    if (admit(user)) {
      Thread.ofPlatform().name("relayed call").daemon().start(() -> serve(caller, user));
    } else {
      try (caller) {
        refuse(caller, 429, "too many calls are waiting on this host; try again in a moment");
      } catch (IOException _) {
        // The caller has gone.
      }
    }
    return 0;
  }

  private synchronized boolean admit(String user) {
    return callers.size() < MAX_CALLS
        && Collections.frequency(callers, user) < MAX_CALLS_PER_USER
        && callers.add(user);
  }

  private synchronized void dismiss(String user) {
    callers.remove(user);
  }

  private void serve(Connection caller, String user) {
    try (caller) {
      HttpMessage request = HttpMessage.read(caller, MAX_BODY_BYTES);
      Matcher line = REQUEST.matcher(request.head());
      if (!line.lookingAt()) {
        refuse(
            caller, HttpRefusal.NOT_FOUND, "this socket takes GET and POST below " + Route.PREFIX);
        return;
      }
      try (Connection link = server.connect()) {
        HttpMessage.write(
            link,
            HttpMessage.requestHead(server, line.group(1), line.group(2))
                + Route.USER_HEADER
                + ": "
                + URLEncoder.encode(user, UTF_8)
                + "\r\n",
            request.body().toByteArray());
        // An answer is never held whole, so no user can make the agent run out of memory.
        byte[] block = new byte[16 << 10];
        for (int count; (count = link.read(block)) >= 0; ) {
          caller.write(block, count);
        }
      } catch (Failure e) {
        refuse(caller, 502, Failure.reason(e));
      }
    } catch (IOException _) {
      // The caller finds its answer cut off, and says so itself.
    } finally {
      dismiss(user);
    }
  }

  private static void refuse(Connection caller, int status, String sentence) throws IOException {
    HttpMessage.write(
        caller,
        "HTTP/1.0 " + status + " Refused\r\nContent-Type: text/plain; charset=utf-8\r\n",
        (sentence + "\n").getBytes(UTF_8));
  }
}
