/** The job object, which every command and route gives alike. */
@NullMarked
package org.gpuacct.core.report;

import org.jspecify.annotations.NullMarked;
