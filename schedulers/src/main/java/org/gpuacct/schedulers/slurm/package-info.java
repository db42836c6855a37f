/** Slurm: its hooks, its GPU numbering and its job records; see docs/admin/slurm.md. */
@NullMarked
package org.gpuacct.schedulers.slurm;

import org.jspecify.annotations.NullMarked;
