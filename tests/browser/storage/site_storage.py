"""What a visitor, or a full disk, can do to a site's storage."""


def devtools(tab, command, **options):
    session = tab.page.context.new_cdp_session(tab.page)
    session.send(command, {"origin": tab.page.evaluate("origin"), **options})


def limit_storage(tab, size):
    """Call it before Python boots, or the cached interpreter takes all the room."""
    devtools(tab, "Storage.overrideQuotaForOrigin", quotaSize=size)
