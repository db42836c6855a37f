package org.gpuacct.server.web;

/** All that a template shows. */
sealed interface Page
    permits AccountPage,
        AccountsPage,
        ClusterPage,
        JobPage,
        JobsPage,
        NoticePage,
        PartsPage,
        SwitchPage {
  String template();
}
