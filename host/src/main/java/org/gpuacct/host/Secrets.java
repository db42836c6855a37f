package org.gpuacct.host;

import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import org.gpuacct.model.Failure;

/** Random text that cannot be guessed. The JDK's own generator would load a megabyte of classes. */
public final class Secrets {
  private Secrets() {}

  public static String hex(int bytes) {
    try (InputStream random = new FileInputStream("/dev/urandom")) {
      byte[] secret = new byte[bytes];
      new DataInputStream(random).readFully(secret);
      return HexFormat.of().formatHex(secret);
    } catch (IOException e) {
      throw new Failure("/dev/urandom cannot be read (" + Failure.reason(e) + ")", e);
    }
  }

  public static String sha256(byte[] bytes) {
    try {
      return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
    } catch (NoSuchAlgorithmException everyJdkHasIt) {
      throw new IllegalStateException(everyJdkHasIt);
    }
  }
}
