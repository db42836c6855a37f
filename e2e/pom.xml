<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>org.gpuacct</groupId><artifactId>gpuacct</artifactId><version>0.1.0</version></parent>
  <artifactId>gpuacct-e2e</artifactId>
  <description>Tests of the built program, on real schedulers</description>

  <dependencies>
    <dependency><groupId>org.gpuacct</groupId><artifactId>gpuacct-cli</artifactId><version>${project.version}</version><scope>test</scope></dependency>
    <dependency><groupId>com.tngtech.archunit</groupId><artifactId>archunit</artifactId><version>1.5.1</version><scope>test</scope></dependency>
  <dependency><groupId>com.microsoft.playwright</groupId><artifactId>playwright</artifactId><version>1.64.0</version><scope>test</scope></dependency>
    <dependency><groupId>com.networknt</groupId><artifactId>json-schema-validator</artifactId><version>3.0.9</version><scope>test</scope></dependency>
  </dependencies>
</project>
