/** What the packages have beside the program. */
@NullMarked
package org.gpuacct.dist;

import org.jspecify.annotations.NullMarked;
