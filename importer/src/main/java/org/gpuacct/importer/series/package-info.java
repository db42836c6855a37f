/** Readings that other tools took, in any order and number, on their way to being samples. */
@NullMarked
package org.gpuacct.importer.series;

import org.jspecify.annotations.NullMarked;
