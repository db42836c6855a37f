package org.gpuacct.schedulers.slurm;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gpuacct.model.Failure;

/** Slurm's range notation: {@code 0-1,3}, {@code node[01-04],gpu7}, {@code /dev/nvidia[0-7]}. */
final class Ranges {
  private static final int MAX_ITEMS = 1_000_000;
  private static final Pattern RANGE = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9}))?");
  private static final Pattern NAME = Pattern.compile("(?:[^,\\[]++|\\[[^\\]]*+\\])++");

  private Ranges() {}

  /** Keeps leading zeros, which are part of a host's name. */
  static List<String> numbers(String text) {
    List<String> numbers = new ArrayList<>();
    for (Matcher range = RANGE.matcher(text); range.find(); ) {
      String first = range.group(1);
      int last = Integer.parseInt(requireNonNullElse(range.group(2), first));
      for (int number = Integer.parseInt(first); number <= last; number++) {
        String digits = String.valueOf(number);
        add(numbers, "0".repeat(Math.max(0, first.length() - digits.length())) + digits);
      }
    }
    return numbers;
  }

  static List<String> names(String text) {
    List<String> names = new ArrayList<>();
    for (Matcher name = NAME.matcher(text); name.find(); ) {
      expand("", name.group(), names);
    }
    return names;
  }

  private static void expand(String done, String rest, List<String> names) {
    int open = rest.indexOf('[');
    if (open < 0) {
      add(names, done + rest);
      return;
    }
    int close = rest.indexOf(']', open);
    for (String number : numbers(rest.substring(open + 1, close))) {
      expand(done + rest.substring(0, open) + number, rest.substring(close + 1), names);
    }
  }

  private static void add(List<String> items, String item) {
    if (items.size() == MAX_ITEMS) {
      throw new Failure("a range from Slurm holds more than " + MAX_ITEMS + " items");
    }
    items.add(item);
  }
}
