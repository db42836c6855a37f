/** HTCondor. */
@NullMarked
package org.gpuacct.schedulers.htcondor;

import org.jspecify.annotations.NullMarked;
