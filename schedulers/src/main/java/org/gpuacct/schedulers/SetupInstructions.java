package org.gpuacct.schedulers;

import java.util.List;

/**
 * What is left for the admin to do, to put the hooks in or to take them out.
 *
 * @param configuration the text to apply, for standard output
 * @param notes sentences for standard error
 */
public record SetupInstructions(String configuration, List<String> notes) {}
