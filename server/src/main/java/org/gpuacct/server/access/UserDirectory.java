package org.gpuacct.server.access;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.gpuacct.host.Clocks;
import org.gpuacct.host.NativeCalls;
import org.jspecify.annotations.Nullable;

/** Users and groups, asked of the C library, so that LDAP and SSSD count as local files do. */
@SuppressWarnings("restricted")
final class UserDirectory {
  private static final long KEEP_MS = 20_000;
  private static final int ENOENT = 2;
  private static final int ERANGE = 34;
  private static final int MAX_GROUPS = 65_536;
  private static final int MAX_ENTRY_BYTES = 64 << 20;

  /** More than a {@code struct passwd} or {@code struct group} takes. */
  private static final int STRUCT_BYTES = 128;

  private static final int USERS_UID_OFFSET = 16;
  private static final int USERS_GID_OFFSET = 20;
  private static final int GROUPS_GID_OFFSET = 16;
  private static final int GROUPS_MEMBERS_OFFSET = 24;

  /**
   * What the directory says of a name.
   *
   * @param uid null if it has no such user, or gave no answer
   */
  record Account(@Nullable Long uid, boolean isAnswered) {}

  private record Entry(Optional<MemorySegment> found, int error) {}

  private record Membership(String user, String group) {}

  private record Answer(boolean isMember, long askedMs) {}

  private final Clocks clocks;
  private final Map<Membership, Answer> answers = new ConcurrentHashMap<>();

  UserDirectory(Clocks clocks) {
    this.clocks = clocks;
  }

  /** The number where there is no name, as the kernel's peer credentials give it. */
  static String userName(long uid) {
    try (Arena arena = Arena.ofConfined()) {
      return entry(arena, "getpwuid_r", uid)
          .map(user -> user.get(ADDRESS, 0).reinterpret(MAX_ENTRY_BYTES).getString(0))
          .orElse(String.valueOf(uid));
    }
  }

  static Account account(String user) {
    try (Arena arena = Arena.ofConfined()) {
      Entry entry = ask(arena, "getpwnam_r", arena.allocateFrom(user).address());
      return new Account(
          entry
              .found()
              .map(found -> Integer.toUnsignedLong(found.get(JAVA_INT, USERS_UID_OFFSET)))
              .orElse(null),
          entry.error() == 0 || entry.error() == ENOENT);
    }
  }

  boolean isAmong(String user, List<String> names) {
    return names.stream()
        .anyMatch(
            name ->
                name.startsWith("@")
                    ? isMember(new Membership(user, name.substring(1)))
                    : name.equals(user));
  }

  /** The users among some names. Of a group, only the members that the directory lists. */
  static Stream<String> users(List<String> names) {
    return names.stream()
        .flatMap(
            name -> name.startsWith("@") ? members(name.substring(1)).stream() : Stream.of(name));
  }

  private static List<String> members(String group) {
    List<String> names = new ArrayList<>();
    try (Arena arena = Arena.ofConfined()) {
      entry(arena, "getgrnam_r", arena.allocateFrom(group).address())
          .map(found -> found.get(ADDRESS, GROUPS_MEMBERS_OFFSET).reinterpret(MAX_ENTRY_BYTES))
          .ifPresent(
              list -> {
                for (int i = 0; list.getAtIndex(ADDRESS, i).address() != 0; i++) {
                  names.add(list.getAtIndex(ADDRESS, i).reinterpret(MAX_ENTRY_BYTES).getString(0));
                }
              });
    }
    return names;
  }

  private boolean isMember(Membership asked) {
    long nowMs = clocks.monotonicMs();
    Answer answer = answers.get(asked);
    if (answer == null || nowMs - answer.askedMs() > KEEP_MS) {
      answers.values().removeIf(old -> nowMs - old.askedMs() > KEEP_MS);
      answer = new Answer(lookUp(asked), nowMs);
      answers.put(asked, answer);
    }
    return answer.isMember();
  }

  /** A directory may leave a group's members unlisted, so the user's groups are asked for. */
  private static boolean lookUp(Membership asked) {
    try (Arena arena = Arena.ofConfined()) {
      long name = arena.allocateFrom(asked.user()).address();
      Optional<MemorySegment> user = entry(arena, "getpwnam_r", name);
      Optional<MemorySegment> group =
          entry(arena, "getgrnam_r", arena.allocateFrom(asked.group()).address());
      if (user.isEmpty() || group.isEmpty()) {
        return false;
      }
      MemorySegment gids = arena.allocate(JAVA_INT, MAX_GROUPS);
      int count =
          NativeCalls.libc(
              "getgrouplist",
              name,
              user.get().get(JAVA_INT, USERS_GID_OFFSET),
              gids.address(),
              arena.allocateFrom(JAVA_INT, MAX_GROUPS).address());
      int wanted = group.get().get(JAVA_INT, GROUPS_GID_OFFSET);
      return IntStream.range(0, count).anyMatch(i -> gids.getAtIndex(JAVA_INT, i) == wanted);
    }
  }

  private static Optional<MemorySegment> entry(Arena arena, String function, long key) {
    return ask(arena, function, key).found();
  }

  private static Entry ask(Arena arena, String function, long key) {
    MemorySegment entry = arena.allocate(STRUCT_BYTES, 8);
    MemorySegment found = arena.allocate(ADDRESS);
    int error = ERANGE;
    for (int bytes = 16 << 10; error == ERANGE && bytes <= MAX_ENTRY_BYTES; bytes *= 8) {
      error =
          NativeCalls.libc(
              function,
              key,
              entry.address(),
              arena.allocate(bytes).address(),
              bytes,
              found.address());
    }
    return new Entry(
        found.get(ADDRESS, 0).address() == 0 ? Optional.empty() : Optional.of(entry), error);
  }
}
