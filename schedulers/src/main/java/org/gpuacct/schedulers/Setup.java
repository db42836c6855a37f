package org.gpuacct.schedulers;

import java.util.List;

/**
 * What is left for the admin to do once the hook files are in place.
 *
 * @param configuration the text to apply, for standard output
 * @param notes sentences for standard error
 */
public record Setup(String configuration, List<String> notes) {}
