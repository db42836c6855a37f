<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>org.gpuacct</groupId>
  <artifactId>gpuacct</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <description>Did this job use the GPUs it held?</description>
  <licenses>
    <license><name>Apache-2.0</name></license>
  </licenses>

  <modules>
    <module>model</module>
    <module>host</module>
    <module>reports</module>
    <module>protocol</module>
    <module>gpus</module>
    <module>schedulers</module>
    <module>agent</module>
    <module>importer</module>
    <module>cassandra</module>
    <module>server</module>
    <module>app</module>
    <module>cli</module>
    <module>dist</module>
    <module>e2e</module>
  </modules>

  <properties>
    <forks>3</forks>
    <maven.compiler.release>25</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <output>target/plain</output>
    <errorprone>-Xplugin:ErrorProne -XepExcludedPaths:.*/generated-sources/.* -XepOpt:NullAway:AnnotatedPackages=org.gpuacct -XepOpt:NullAway:JSpecifyMode=true</errorprone>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency><groupId>tools.jackson</groupId><artifactId>jackson-bom</artifactId><version>3.3.0</version><type>pom</type><scope>import</scope></dependency>
      <dependency><groupId>org.junit</groupId><artifactId>junit-bom</artifactId><version>6.1.3</version><type>pom</type><scope>import</scope></dependency>
      <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-api</artifactId><version>2.0.20</version></dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency><groupId>org.jspecify</groupId><artifactId>jspecify</artifactId><version>1.0.1</version></dependency>
    <dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><scope>test</scope></dependency>
    <dependency><groupId>org.assertj</groupId><artifactId>assertj-core</artifactId><version>3.27.7</version><scope>test</scope></dependency>
    <dependency><groupId>org.awaitility</groupId><artifactId>awaitility</artifactId><version>4.4.0</version><scope>test</scope></dependency>
  </dependencies>

  <build>
    <directory>${project.basedir}/${output}</directory>
    <plugins>
      <plugin><artifactId>maven-resources-plugin</artifactId><version>3.5.0</version></plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
        <configuration><parameters>true</parameters><compilerArgs><arg>-XDstringConcat=inline</arg></compilerArgs></configuration>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.5.1</version>
        <configuration>
          <archive><manifest><addDefaultImplementationEntries>true</addDefaultImplementationEntries></manifest></archive>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.6.1</version>
        <configuration>
          <argLine>--enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow -XX:TieredStopAtLevel=1</argLine>
          <!-- The tests mostly wait for schedulers, each in namespaces of its own. -->
          <forkCount>${forks}</forkCount>
          <!-- That starts the longest early, so that the forks end together. -->
          <runOrder>alphabetical</runOrder>
          <systemPropertyVariables><checkout>${maven.multiModuleProjectDirectory}</checkout><junit.jupiter.execution.parallel.enabled>true</junit.jupiter.execution.parallel.enabled></systemPropertyVariables>
        </configuration>
      </plugin>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.11.0</version>
        <configuration>
          <java>
            <googleJavaFormat><version>1.35.0</version></googleJavaFormat>
          </java>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <!-- Builds into a folder of its own, so that classes compiled without the checks never count as checked. -->
      <id>lint</id>
      <properties>
        <output>target/lint</output>
        <maven.compiler.failOnWarning>true</maven.compiler.failOnWarning>
      </properties>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <showWarnings>true</showWarnings>
              <annotationProcessorPaths>
                <path><groupId>com.google.errorprone</groupId><artifactId>error_prone_core</artifactId><version>2.53.0</version></path>
                <path><groupId>com.uber.nullaway</groupId><artifactId>nullaway</artifactId><version>0.14.4</version></path>
              </annotationProcessorPaths>
              <compilerArgs>
                <arg>-Xlint:all,-processing,-classfile</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append"><arg>${errorprone} -Xep:NullAway:ERROR</arg></compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append"><arg>${errorprone} -Xep:NullAway:OFF</arg></compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <executions>
              <execution><phase>validate</phase><goals><goal>check</goal></goals></execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
