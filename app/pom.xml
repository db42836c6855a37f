<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>org.gpuacct</groupId><artifactId>gpuacct</artifactId><version>0.1.0</version></parent>
  <artifactId>gpuacct-app</artifactId>
  <description>Puts the parts together from the configuration</description>

  <dependencies>
    <dependency><groupId>org.gpuacct</groupId><artifactId>gpuacct-agent</artifactId><version>${project.version}</version></dependency>
    <dependency><groupId>org.gpuacct</groupId><artifactId>gpuacct-importer</artifactId><version>${project.version}</version></dependency>
    <dependency><groupId>org.gpuacct</groupId><artifactId>gpuacct-server</artifactId><version>${project.version}</version></dependency>
    <dependency><groupId>org.gpuacct</groupId><artifactId>gpuacct-cassandra</artifactId><version>${project.version}</version></dependency>
    <dependency><groupId>tools.jackson.dataformat</groupId><artifactId>jackson-dataformat-toml</artifactId></dependency>
    <dependency><groupId>org.apache.commons</groupId><artifactId>commons-text</artifactId><version>1.15.0</version></dependency>
  </dependencies>
</project>
