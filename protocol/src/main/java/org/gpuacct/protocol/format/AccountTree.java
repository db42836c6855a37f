package org.gpuacct.protocol.format;

import java.util.List;
import org.gpuacct.model.SchedulerSyntax;
import org.jspecify.annotations.Nullable;

/** All of a cluster's accounts, as its scheduler has them, and the words of that scheduler. */
public record AccountTree(String cluster, List<Account> accounts, SchedulerSyntax phrases) {

  private static final Codec<Account> ACCOUNT =
      new Codec<>(
          3,
          (out, one) ->
              out.text(1, one.name())
                  .optionalText(2, one.parent())
                  .list(3, Codecs.TEXT, one.managers()),
          in -> new Account(in.text(1), in.optionalText(2), in.list(3, Codecs.TEXT)));

  private static final Codec<AccountTree> CODEC =
      new Codec<>(
          3,
          (out, one) ->
              out.text(1, one.cluster())
                  .list(2, ACCOUNT, one.accounts())
                  .record(3, Codecs.SYNTAX, one.phrases()),
          in -> new AccountTree(in.text(1), in.list(2, ACCOUNT), in.record(3, Codecs.SYNTAX)));

  /** Its managers also manage the accounts below it. */
  public record Account(String name, @Nullable String parent, List<String> managers) {}

  public byte[] encode() {
    return CODEC.encode(this);
  }

  public static AccountTree decode(byte[] bytes) {
    return CODEC.decode("account tree", bytes);
  }
}
