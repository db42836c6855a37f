package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.gpuacct.protocol.client.TokenFile;

/**
 * A real Slurm on hosts with a network namespace each, joined as docs/admin/hosts.md says: the
 * server on head, two GPU nodes of which node1 is the steward, login with MUNGE, and portal with an
 * agent.
 */
final class Hosts implements AutoCloseable {
  /** Dora is known only through the name service, as users from LDAP are. */
  static final String DORA = "dora@ad.example.org";

  static final String HEAD_CONFIGURATION =
      """
      [agent]
      interval = "1s"
      [server]
      listen = "0.0.0.0:9480"
      [access]
      admins = ["erin"]
      support = ["@helpdesk"]
      [[manager]]
      who = ["@chem leads"]
      accounts = ["chem"]
      [energy]
      price_per_kwh = 0.25
      currency = "EUR"
      co2_grams_per_kwh = 400
      """;

  private static final String SITE =
      """
      for user in erin sam mallory vouch; do useradd --no-log-init -m -b /run/cluster/home -U $user; done
      groupadd -U sam helpdesk
      mkdir -p /var/lib/extrausers /run/cluster/home/dora@ad.example.org
      echo 'dora@ad.example.org:x:3000000001:3000000001::/:/bin/sh' >/var/lib/extrausers/passwd
      printf '%s\\n' 'dora@ad.example.org:x:3000000001:' 'chem leads:x:3000000002:dora@ad.example.org' >/var/lib/extrausers/group
      sed -i -E '/^(passwd|group):/ s/$/ extrausers/' /etc/nsswitch.conf
      mkdir /run/gpuacct
      """;

  private static final String OWN_FOLDERS =
      """
      mkdir -p /run/cluster/$1/{etc,data/agent/events,run}
      cp -a /etc/gpuacct/. /run/cluster/$1/etc
      mount --bind /run/cluster/$1/etc /etc/gpuacct
      mount --bind /run/cluster/$1/data /var/lib/gpuacct
      mount --bind /run/cluster/$1/run /run/gpuacct
      [[ $1 != portal ]] || mount -t tmpfs none /run/munge
      """;

  final SlurmCluster slurm;
  private final Map<String, Shell.Running> daemons = new HashMap<>();

  Hosts(Path folder) throws IOException {
    Needs.programs("curl", "tmux");
    Needs.that(
        Files.exists(Path.of("/usr/share/doc/libnss-extrausers")), "the package libnss-extrausers");
    slurm = new SlurmCluster(folder, Map.of("APART", "login portal"), 2, "1s", SITE, OWN_FOLDERS);
    configureHead(HEAD_CONFIGURATION);
    start("head", "root", "server");
    slurm
        .asRoot(
            """
            set -e
            sacctmgr -i add account lattice parent=physics
            sacctmgr -i add user bob account=lattice,chem
            cd /run/cluster
            gpuacct token create image --cluster test --nodes 'node*' >node2/etc/token
            gpuacct token create steward --cluster test --role steward >node1/etc/token
            gpuacct token create portal --cluster test --role login >portal/etc/token
            chown vouch portal/etc/token portal/run
            gpuacct token pin >login/etc/gpuacct.toml
            echo 'agent.interval = "1s"' | tee node{1,2}/etc/gpuacct.toml
            """)
        .ok();
    start("node1", "root", "agent --steward");
    start("node2", "root", "agent");
    start("portal", "vouch", "agent");
  }

  void configureHead(String text) {
    slurm
        .as(
            "root",
            "printf %s \"$1\" >/etc/gpuacct/new && mv /etc/gpuacct/{new,gpuacct.toml}",
            text)
        .ok();
  }

  Shell.Result on(String host, String user, String script, String... arguments) {
    return slurm.startOn(host, user, script, arguments).finish();
  }

  void start(String host, String user, String command) {
    Shell.Running daemon =
        slurm.startOn(
            host,
            user,
            "LD_LIBRARY_PATH=/run/cluster/lib FAKE_NVML=/run/cluster/"
                + host
                + "/driver exec gpuacct "
                + command);
    daemons.put(host, daemon);
    Shell.eventually(() -> assertThat(daemon.err()).contains("is running"));
  }

  void kill(String host) {
    Shell.Running daemon = daemons.remove(host);
    daemon.process().children().forEach(ProcessHandle::destroyForcibly);
    daemon.finish();
  }

  String log(String host) {
    return daemons.get(host).err();
  }

  String secretOf(String host) {
    return TokenFile.read(slurm.root().resolve(host + "/etc/token")).secret();
  }

  @Override
  public void close() {
    slurm.close();
  }
}
