"""Reads a job's uploaded files, between exchanges, so that no transaction waits for a disk, a link or a parser."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from baremo.project_folder import Project
from baremo.transcript import Conversation, Upload
from baremo.uploads import passed_over, uploading
from resources.uploads import read_upload

# Threads of their own, since slow links would otherwise take those that the exchanges run in.
_READERS = ThreadPoolExecutor(4, thread_name_prefix="baremo-files")


async def read_files(project: Project, conversation: Conversation, now: datetime) -> dict[str, Upload]:
    settings, loop = project.settings, asyncio.get_running_loop()
    unopened = passed_over(conversation.turns, settings.files.max_age_days, now)
    where = (project.uploads_of(conversation.workspace), settings.allowed_hosts, settings.files.images)
    return {
        turn.message.id: unopened[turn.message.id]
        if turn.message.id in unopened
        else await loop.run_in_executor(_READERS, read_upload, str(turn.message.file), *where)
        for turn in uploading(conversation.turns)
    }
