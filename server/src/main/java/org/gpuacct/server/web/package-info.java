/** The web pages. Their templates are in src/main/jte, and all their links are relative. */
@NullMarked
package org.gpuacct.server.web;

import org.jspecify.annotations.NullMarked;
