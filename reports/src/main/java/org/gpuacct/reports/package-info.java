/**
 * The reports. Their components, in snake case, are the JSON fields of commands and routes alike.
 */
@NullMarked
package org.gpuacct.reports;

import org.jspecify.annotations.NullMarked;
