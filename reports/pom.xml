<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>org.gpuacct</groupId><artifactId>gpuacct</artifactId><version>0.1.0</version></parent>
  <artifactId>gpuacct-reports</artifactId>
  <description>What people are told: reports, advice and their columns</description>

  <dependencies>
    <dependency><groupId>org.gpuacct</groupId><artifactId>gpuacct-model</artifactId><version>${project.version}</version></dependency>
    <dependency><groupId>tools.jackson.core</groupId><artifactId>jackson-databind</artifactId></dependency>
    <dependency><groupId>tools.jackson.dataformat</groupId><artifactId>jackson-dataformat-csv</artifactId></dependency>
  </dependencies>
</project>
