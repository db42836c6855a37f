package org.gpuacct.core.format;

import java.util.List;
import org.gpuacct.core.Phrasebook;
import org.jspecify.annotations.Nullable;

/** All of a cluster's accounts, as its scheduler has them, and the words of that scheduler. */
public record AccountTree(String cluster, List<Account> accounts, Phrasebook phrases) {
  private static final int VERSION = 1;

  /** Its managers also manage the accounts below it. */
  public record Account(String name, @Nullable String parent, List<String> managers) {}

  public byte[] encode() {
    Encoder bytes =
        new Encoder()
            .number(VERSION)
            .text(cluster)
            .list(
                accounts,
                (out, account) ->
                    out.text(account.name())
                        .optionalText(account.parent())
                        .list(account.managers(), Encoder::text));
    Words.writePhrases(bytes, phrases);
    return bytes.toBytes();
  }

  public static AccountTree decode(byte[] bytes) {
    Decoder in = new Decoder(bytes).version("account tree", VERSION);
    return new AccountTree(
        in.text(),
        in.list(one -> new Account(one.text(), one.optionalText(), one.list(Decoder::text))),
        Words.readPhrases(in));
  }
}
