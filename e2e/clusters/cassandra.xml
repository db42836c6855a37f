<?xml version="1.0" encoding="UTF-8"?>
<!-- Names the jars of the Cassandra that the tests run. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>org.gpuacct</groupId>
  <artifactId>cassandra-for-tests</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency><groupId>org.apache.cassandra</groupId><artifactId>cassandra-all</artifactId><version>5.0.9</version></dependency>
  </dependencies>
</project>
