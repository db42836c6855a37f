/** Jobs as tables, JSON and CSV. */
@NullMarked
package org.gpuacct.cli.view;

import org.jspecify.annotations.NullMarked;
