package org.gpuacct.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A site's own certificate, and an agent that joins through it. */
@Tag("slow")
class CertificateTest {
  @TempDir Path folder;
  @AutoClose private Shell shell;

  private void issue(String host, String keyOptions) {
    shell
        .bash(
            "openssl req -x509 -CA ca.pem -CAkey ca.key -nodes -newkey "
                + keyOptions
                + " -subj /CN="
                + host
                + " -addext subjectAltName=DNS:"
                + host
                + " -keyout new -out crt && cat crt >>new && mv new site.pem")
        .ok();
  }

  private Shell.Result onLoginNode(String command) {
    return shell.bash("GPUACCT_HOME=$PWD/login \"$0\" " + command);
  }

  @Test
  void isCheckedAgainstItsAuthorityAndRenewedWithoutARestart() {
    shell = new Shell(folder);
    Needs.programs("openssl");
    shell
        .bash(
            "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=ca -keyout ca.key -out ca.pem")
        .ok();
    issue("elsewhere", "rsa:2048");
    String settings = "[server]\nlisten = 'localhost:0'\ncertificate = 'site.pem'\n";
    Shell.write(folder.resolve("gpuacct.toml"), settings + "key = 'ca.key'");
    shell.gpuacct("server").isRefusal(1, "is not that of the first certificate");
    Shell.write(folder.resolve("gpuacct.toml"), settings);
    Shell.Running server = shell.start(List.of(Shell.GPUACCT), "server");
    Shell.eventually(() -> assertThat(server.err()).contains("is running"));

    shell.gpuacct("token", "create", "login", "--role", "login").isRefusal(1, "--cluster");
    shell
        .bash(
            "mkdir login; \"$0\" token create login --role login --cluster c | fold -w 60 | sed 's/$/\\r/' >login/token; chmod 644 login/token")
        .ok();
    onLoginNode("agent").isRefusal(1, "every user can read", "chmod");
    shell
        .bash(
            "chmod 600 login/token; mkdir cut; head -c 70 login/token | install -m 600 /dev/stdin cut/token")
        .ok();
    shell.bash("GPUACCT_HOME=$PWD/cut \"$0\" agent").isRefusal(1, "no whole token");
    Shell.Running agent =
        shell.start(
            List.of(
                "env",
                "SSL_CERT_FILE=ca.pem",
                "GPUACCT_HOME=" + folder.resolve("login"),
                Shell.GPUACCT),
            "agent");
    Shell.eventually(() -> assertThat(agent.err()).contains("vouches"));
    onLoginNode("jobs").isRefusal(1, "names another host");

    issue("localhost", "ec -pkeyopt ec_paramgen_curve:P-256");
    Shell.eventually(() -> assertThat(onLoginNode("jobs --format json").json()).isEmpty());
  }
}
