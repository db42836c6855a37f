<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>org.gpuacct</groupId><artifactId>gpuacct</artifactId><version>0.1.0</version></parent>
  <artifactId>gpuacct-cassandra</artifactId>
  <description>Sealed chunks in Apache Cassandra</description>

  <dependencies>
    <dependency><groupId>org.gpuacct</groupId><artifactId>gpuacct-protocol</artifactId><version>${project.version}</version></dependency>
    <dependency>
      <groupId>org.apache.cassandra</groupId>
      <artifactId>java-driver-core</artifactId>
      <version>4.19.4</version>
      <!-- For native clocks and metrics, neither of which is used. -->
      <exclusions>
        <exclusion><groupId>com.github.jnr</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>org.hdrhistogram</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
