/** The words that all parts share, and the one sum. */
@NullMarked
package org.gpuacct.model;

import org.jspecify.annotations.NullMarked;
