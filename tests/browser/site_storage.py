"""What a visitor, or a full disk, can do to a site's storage."""


def devtools(tab, command, **options):
    session = tab.page.context.new_cdp_session(tab.page)
    session.send(command, {"origin": tab.page.evaluate("origin"), **options})


def limit_storage(tab, size):
    """Call it before the first write: Chromium remembers for a while how much room there was."""
    devtools(tab, "Storage.overrideQuotaForOrigin", quotaSize=size)
