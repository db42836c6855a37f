package org.gpuacct.e2e;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.stream.Stream;
import org.gpuacct.app.config.Home;
import org.gpuacct.host.Terminal;
import org.gpuacct.protocol.client.HttpRefusal;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rules of docs/architecture.md that a compiler can see. */
class ModuleRulesTest {
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(location -> !location.contains("/test-classes/"))
          .importPackages("org.gpuacct");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      model      | model
      host       | model
      reports    | model
      protocol   | model host reports
      gpus       | model host protocol
      schedulers | model host protocol
      cassandra  | model host protocol
      agent      | model host protocol gpus schedulers
      importer   | model host protocol reports schedulers
      server     | model host protocol reports
      app        | model host protocol reports gpus schedulers cassandra agent importer server
      cli        | model host protocol reports gpus schedulers agent importer app
      """)
  void aModuleUsesOnlyThese(String module, String used) {
    noClasses()
        .that()
        .resideInAPackage("org.gpuacct." + module + "..")
        .should()
        .dependOnClassesThat(
            resideInAPackage("org.gpuacct..")
                .and(
                    resideOutsideOfPackages(
                        Stream.of((module + " " + used).split(" "))
                            .map(name -> "org.gpuacct." + name + "..")
                            .toArray(String[]::new))))
        .check(PRODUCT);
  }

  @Test
  void theModelNeedsOnlyTheJdk() {
    classes()
        .that()
        .resideInAPackage("org.gpuacct.model")
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage("org.gpuacct.model", "java..", "org.jspecify..")
        .check(PRODUCT);
  }

  @Test
  void onlyTheApiAndThePagesKnowStatusesOfHttp() {
    noClasses()
        .that()
        .resideInAPackage("org.gpuacct.server..")
        .and()
        .resideOutsideOfPackages("..api", "..web")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(HttpRefusal.class)
        .check(PRODUCT);
  }

  @Test
  void commandsAreHandedTheirOutputAndTheirHome() {
    noClasses()
        .that()
        .resideInAPackage("org.gpuacct.cli..")
        .and()
        .doNotHaveSimpleName("Context")
        .should()
        .callMethod(Terminal.class, "standardOutput")
        .orShould()
        .callMethod(Home.class, "find")
        .check(PRODUCT);
  }

  @ParameterizedTest
  @CsvSource({
    "org.gpuacct.gpus.nvidia, Vendors",
    "org.gpuacct.gpus.amd, Vendors",
    "org.gpuacct.gpus.intel, Vendors",
    "org.gpuacct.schedulers.slurm, Schedulers",
    "org.gpuacct.schedulers.pbs, Schedulers",
    "org.gpuacct.schedulers.gridengine, Schedulers",
    "org.gpuacct.schedulers.htcondor, Schedulers",
    "org.gpuacct.schedulers.kubernetes, Schedulers"
  })
  void onlyOneListNamesAVendorOrAScheduler(String itsPackage, String list) {
    noClasses()
        .that()
        .resideOutsideOfPackage(itsPackage)
        .and()
        .doNotHaveSimpleName(list)
        .should()
        .dependOnClassesThat()
        .resideInAPackage(itsPackage)
        .check(PRODUCT);
  }

  @Test
  void onlyItsOwnPackageUsesKubernetesClient() {
    noClasses()
        .that()
        .resideOutsideOfPackage("..kubernetes")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.fabric8..")
        .check(PRODUCT);
  }

  @Test
  void simulatedGpusAreNeverAFallback() {
    noClasses()
        .that()
        .resideOutsideOfPackages("..simulated", "..demo")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("..simulated")
        .check(PRODUCT);
  }

  @Test
  void theServerStartsNoProgramButSendmail() {
    noClasses()
        .that()
        .resideInAPackage("org.gpuacct.server..")
        .and()
        .doNotHaveSimpleName("Mailer")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(ProcessBuilder.class, Process.class)
        .check(PRODUCT);
  }

  @Test
  void onlyTheStoreSpeaksSql() {
    noClasses()
        .that()
        .resideOutsideOfPackage("..server.store")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.jdbi..", "java.sql..")
        .check(PRODUCT);
  }

  @Test
  void theClocksAreHandedIn() {
    noClasses()
        .that()
        .resideOutsideOfPackage("org.gpuacct.host")
        .should()
        .callMethod(System.class, "currentTimeMillis")
        .orShould()
        .callMethod(System.class, "nanoTime")
        .check(PRODUCT);
  }

  @Test
  void packagesHaveNoCycles() {
    slices().matching("org.gpuacct.(**)").should().beFreeOfCycles().check(PRODUCT);
  }
}
