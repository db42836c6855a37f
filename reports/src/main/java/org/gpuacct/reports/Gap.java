package org.gpuacct.reports;

/**
 * Why a job was not measured on one of its nodes, wholly or in part. Its components are the JSON
 * fields.
 */
public record Gap(String node, String cause) {}
