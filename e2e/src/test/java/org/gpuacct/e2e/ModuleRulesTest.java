package org.gpuacct.e2e;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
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

  @Test
  void modulesDependOnlyOnThoseBelowThem() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .layer("core")
        .definedBy("org.gpuacct.core..")
        .layer("gpus")
        .definedBy("org.gpuacct.gpus..")
        .layer("schedulers")
        .definedBy("org.gpuacct.schedulers..")
        .layer("agent")
        .definedBy("org.gpuacct.agent..")
        .layer("server")
        .definedBy("org.gpuacct.server..")
        .layer("cassandra")
        .definedBy("org.gpuacct.cassandra..")
        .layer("cli")
        .definedBy("org.gpuacct.cli..")
        .whereLayer("core")
        .mayNotAccessAnyLayer()
        .whereLayer("gpus")
        .mayOnlyAccessLayers("core")
        .whereLayer("schedulers")
        .mayOnlyAccessLayers("core")
        .whereLayer("server")
        .mayOnlyAccessLayers("core")
        .whereLayer("cassandra")
        .mayOnlyAccessLayers("core")
        .whereLayer("agent")
        .mayOnlyAccessLayers("core", "gpus", "schedulers")
        .check(PRODUCT);
  }

  @Test
  void coreNeedsOnlyTheJdkAndWhatDecodesText() {
    classes()
        .that()
        .resideInAPackage("org.gpuacct.core..")
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            "org.gpuacct.core..",
            "java..",
            "javax.net..",
            "org.jspecify..",
            "org.apache.commons.io..")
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
    "org.gpuacct.schedulers.htcondor, Schedulers"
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
        .resideOutsideOfPackage("..core.host")
        .should()
        .callMethod(System.class, "currentTimeMillis")
        .orShould()
        .callMethod(System.class, "nanoTime")
        .check(PRODUCT);
  }

  @Test
  void packagesWithinAModuleHaveNoCycles() {
    slices().matching("org.gpuacct.(*).(*)..").should().beFreeOfCycles().check(PRODUCT);
  }
}
