<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>org.gpuacct</groupId><artifactId>gpuacct</artifactId><version>0.1.0</version></parent>
  <artifactId>gpuacct-protocol</artifactId>
  <description>What crosses the wire or lies in a spool, and the client</description>

  <dependencies>
    <dependency><groupId>org.gpuacct</groupId><artifactId>gpuacct-host</artifactId><version>${project.version}</version></dependency>
    <dependency><groupId>org.gpuacct</groupId><artifactId>gpuacct-reports</artifactId><version>${project.version}</version></dependency>
  </dependencies>
</project>
