/** What can be read from this host's GPUs, and whether it is right. */
@NullMarked
package org.gpuacct.app.doctor;

import org.jspecify.annotations.NullMarked;
