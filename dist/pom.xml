<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>org.gpuacct</groupId><artifactId>gpuacct</artifactId><version>0.1.0</version></parent>
  <artifactId>gpuacct-dist</artifactId>
  <description>Makes the packages' man pages and completions from the commands</description>

  <dependencies>
    <dependency><groupId>org.gpuacct</groupId><artifactId>gpuacct-cli</artifactId><version>${project.version}</version></dependency>
    <dependency><groupId>info.picocli</groupId><artifactId>picocli-codegen</artifactId><version>4.7.7</version></dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.11.0</version>
        <executions>
          <execution>
            <phase>package</phase>
            <goals><goal>build-classpath</goal></goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputFile>${project.build.directory}/classpath</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
