package org.gpuacct.app.config;

import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Locale;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Finds the word that was meant. */
public final class NearestWord {
  private NearestWord() {}

  public static String nearest(String typed, Collection<String> known) {
    String word = typed.substring(0, Math.min(typed.length(), 100)).toLowerCase(Locale.ROOT);
    return Collections.min(known, Comparator.comparingInt(candidate -> distance(word, candidate)));
  }

  /** A key is often right but for its section. */
  private static int distance(String word, String candidate) {
    return lastPart(word).equals(lastPart(candidate))
        ? 0
        : LevenshteinDistance.getDefaultInstance().apply(word, candidate);
  }

  private static String lastPart(String key) {
    return key.substring(key.lastIndexOf('.') + 1);
  }
}
