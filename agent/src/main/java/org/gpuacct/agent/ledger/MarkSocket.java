package org.gpuacct.agent.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.function.BiConsumer;
import jdk.net.ExtendedSocketOptions;
import org.gpuacct.host.Disk;
import org.gpuacct.host.Worker;
import org.gpuacct.model.Phase;
import org.gpuacct.model.Units;

/**
 * The socket at which jobs set their marks. The kernel tells whose each is, and no sender waits for
 * an answer.
 */
public final class MarkSocket implements AutoCloseable {
  private static final int MAX_BYTES = 64 << 10;
  private static final int MOST_OPEN = 32;
  private static final int MOST_WAITING = 1_024;

  /** So no user can keep the agent busy here. */
  private static final long REST_MS = 20;

  /**
   * A line of a message, which has a time on the wall clock, the job's id and the name, with blanks
   * between them.
   */
  public record Line(long atMs, String job, String name) {}

  private record Sender(String user, ByteArrayOutputStream text) {}

  private final Path socket;
  private final BiConsumer<String, List<Line>> reader;
  private final ServerSocketChannel listener;
  private final Selector selector = Selector.open();
  private final SequencedMap<SocketChannel, Sender> open = new LinkedHashMap<>();
  private final Worker worker = new Worker("socket for marks", this::serve);

  /** Takes the agent's folder, whose lock it must have, and what takes a user's lines. */
  MarkSocket(Path folder, BiConsumer<String, List<Line>> reader) throws IOException {
    this.reader = reader;
    socket = socketOf(folder);
    Files.deleteIfExists(socket);
    listener =
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
            .bind(UnixDomainSocketAddress.of(socket), MOST_WAITING);
    listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
    Disk.setRights(socket, "rw-rw-rw-");
    worker.start();
  }

  /** It never waits, not even for an agent that hangs. */
  public static void send(Path folder, List<Line> lines) throws IOException {
    StringBuilder text = new StringBuilder();
    lines.forEach(
        line ->
            text.append(line.atMs())
                .append(' ')
                .append(line.job())
                .append(' ')
                .append(Units.printable(line.name()))
                .append('\n'));
    try (SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX)) {
      channel.configureBlocking(false);
      channel.connect(UnixDomainSocketAddress.of(socketOf(folder)));
      channel.write(UTF_8.encode(text.toString()));
    }
  }

  @Override
  public void close() throws IOException {
    try (worker;
        listener;
        selector) {
      Files.deleteIfExists(socket);
    }
  }

  /** Beside the folder, which is closed to users. */
  private static Path socketOf(Path folder) {
    return Path.of(folder + ".mark");
  }

  private long serve() throws IOException {
    try {
      selector.select();
      selector.selectedKeys().clear();
      for (int i = 0; i < MOST_OPEN && accept(); i++) {
        read(open.lastEntry().getKey());
      }
      for (SocketChannel channel : List.copyOf(open.keySet())) {
        read(channel);
      }
      return REST_MS;
    } catch (ClosedSelectorException | ClosedChannelException stopping) {
      return Long.MAX_VALUE;
    }
  }

  /** One who has been silent for longest makes way. */
  private boolean accept() throws IOException {
    SocketChannel channel = listener.accept();
    if (channel == null) {
      return false;
    }
    if (open.size() == MOST_OPEN) {
      open.pollFirstEntry().getKey().close();
    }
    channel.configureBlocking(false).register(selector, SelectionKey.OP_READ);
    open.put(
        channel,
        new Sender(
            channel.getOption(ExtendedSocketOptions.SO_PEERCRED).user().getName(),
            new ByteArrayOutputStream()));
    return true;
  }

  private void read(SocketChannel channel) throws IOException {
    Sender sender = requireNonNull(open.get(channel));
    ByteBuffer block = ByteBuffer.allocate(4 << 10);
    int count;
    while ((count = channel.read(block.clear())) > 0 && sender.text.size() < MAX_BYTES) {
      sender.text.write(block.array(), 0, count);
    }
    if (count != 0) {
      open.remove(channel);
      channel.close();
      reader.accept(
          sender.user,
          sender
              .text
              .toString(UTF_8)
              .lines()
              .map(line -> line.split(" ", 3))
              .filter(cells -> cells.length == 3 && cells[0].matches("\\d{1,15}"))
              .limit(Phase.MAX_PER_ATTEMPT)
              .map(cells -> new Line(Long.parseLong(cells[0]), cells[1], cells[2]))
              .toList());
    }
  }
}
