<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>org.gpuacct</groupId><artifactId>gpuacct</artifactId><version>0.1.0</version></parent>
  <artifactId>gpuacct-server</artifactId>
  <description>Ingest, store, queries, access, API, pages and metrics</description>

  <properties><sqliteOnly>false</sqliteOnly></properties>

  <dependencies>
    <dependency><groupId>org.gpuacct</groupId><artifactId>gpuacct-protocol</artifactId><version>${project.version}</version></dependency>
    <dependency><groupId>io.javalin</groupId><artifactId>javalin</artifactId><version>7.3.0</version></dependency>
    <dependency><groupId>org.eclipse.jetty</groupId><artifactId>jetty-unixdomain-server</artifactId><version>12.1.15</version></dependency>
    <dependency><groupId>org.jdbi</groupId><artifactId>jdbi3-core</artifactId><version>3.55.0</version></dependency>
    <dependency><groupId>org.flywaydb</groupId><artifactId>flyway-core</artifactId><version>13.13.0</version></dependency>
    <dependency><groupId>org.xerial</groupId><artifactId>sqlite-jdbc</artifactId><version>3.54.1.0</version></dependency>
    <dependency><groupId>org.flywaydb</groupId><artifactId>flyway-database-postgresql</artifactId><version>13.13.0</version></dependency>
    <dependency><groupId>org.postgresql</groupId><artifactId>postgresql</artifactId><version>42.7.15</version></dependency>
    <dependency><groupId>org.eclipse.angus</groupId><artifactId>angus-mail</artifactId><version>2.0.5</version></dependency>
    <dependency><groupId>org.bouncycastle</groupId><artifactId>bcpkix-jdk18on</artifactId><version>1.87</version></dependency>
    <dependency><groupId>com.zaxxer</groupId><artifactId>HikariCP</artifactId><version>7.1.0</version></dependency>
    <dependency><groupId>tools.jackson.core</groupId><artifactId>jackson-databind</artifactId></dependency>
    <dependency><groupId>gg.jte</groupId><artifactId>jte-runtime</artifactId><version>3.2.5</version></dependency>
    <dependency><groupId>org.webjars.npm</groupId><artifactId>uplot</artifactId><version>1.6.30</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>2.0.20</version><scope>runtime</scope></dependency>
  <dependency><groupId>org.gpuacct</groupId><artifactId>gpuacct-cassandra</artifactId><version>${project.version}</version><scope>test</scope></dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>gg.jte</groupId>
        <artifactId>jte-maven-plugin</artifactId>
        <version>3.2.5</version>
        <configuration>
          <sourceDirectory>${project.basedir}/src/main/jte</sourceDirectory>
          <contentType>Html</contentType>
          <trimControlStructures>true</trimControlStructures>
        </configuration>
        <executions>
          <execution><phase>generate-sources</phase><goals><goal>generate</goal></goals></execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <executions>
          <execution>
            <!-- The server's tests are the stores' contract, so they run again. -->
            <id>postgres</id>
            <goals><goal>test</goal></goals>
            <configuration>
              <skipTests>${sqliteOnly}</skipTests>
              <!-- Those ask the store nothing that the others do not, and take minutes. -->
              <excludedGroups>slow</excludedGroups>
              <reportNameSuffix>postgres</reportNameSuffix>
              <systemPropertyVariables><store>postgres</store></systemPropertyVariables>
            </configuration>
          </execution>
          <execution>
            <!-- Those that seal chunks run once more, with every sealed chunk moved at once. -->
            <id>cassandra</id>
            <goals><goal>test</goal></goals>
            <configuration>
              <skipTests>${sqliteOnly}</skipTests>
              <reportNameSuffix>cassandra</reportNameSuffix>
              <forkCount>1</forkCount>
              <includes><include>**/store/*Test</include><include>**/query/*Test</include><include>**/imports/*Test</include></includes>
              <systemPropertyVariables><store>cassandra</store></systemPropertyVariables>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
