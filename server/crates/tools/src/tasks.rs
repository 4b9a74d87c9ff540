//! `tasks`: the list that the editor draws as the plan, and that outlasts a summary.

use async_trait::async_trait;
use cowrite_agent::{
    Advisor, CallSummary, Desk, Prepared, Task, TaskStatus, Tool, ToolContext, ToolError, ToolKind,
    ToolOutput, ToolSpec, parse_arguments,
};
use cowrite_workspace::Project;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::describing::spec;

// The open tasks go into every summary, which has to fit a small window.
const MOST_TASKS: usize = 40;
const MOST_CHARS: usize = 200;

pub(crate) struct Tasks;

#[derive(Deserialize)]
struct Arguments {
    tasks: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    content: String,
    status: Option<TaskStatus>,
}

#[async_trait]
impl Tool for Tasks {
    fn spec(&self) -> ToolSpec {
        let status = json!({"type": "string", "enum": ["pending", "in_progress", "completed"]});
        spec(
            "tasks",
            "Show the user your task list, for work of 3+ steps. Send the whole list whenever a \
             status changes.",
            json!({"tasks": {"type": "array", "items": {
                "type": "object",
                "properties": {"content": {"type": "string"}, "status": status},
                "required": ["content", "status"],
            }}}),
            &["tasks"],
        )
    }

    /// The title is all that a client without a plan view shows.
    fn describe(&self, arguments: &Value, _: &Project) -> CallSummary {
        let tasks = read(arguments.clone()).unwrap_or_default();
        let title = match tasks.iter().find(|task| task.status == TaskStatus::InProgress) {
            Some(task) => format!("{}: {}", progress(&tasks), task.content),
            None if tasks.is_empty() => "Update the tasks".into(),
            None => progress(&tasks),
        };
        CallSummary::new(ToolKind::Other, title)
    }

    async fn prepare(
        &self,
        arguments: Value,
        context: &ToolContext,
    ) -> Result<Prepared, ToolError> {
        let tasks = read(arguments)?;
        let output = ToolOutput::text(progress(&tasks) + ".");
        Ok(context.set_tasks(tasks, output))
    }
}

#[async_trait]
impl Advisor for Tasks {
    async fn on_summary(&self, desk: &Desk) -> Option<String> {
        let tasks = desk.tasks();
        let open: Vec<_> = tasks.iter().filter(|task| is_open(task)).map(Task::line).collect();
        (!open.is_empty())
            .then(|| format!("\n{}. Still open:\n{}", progress(&tasks), open.join("\n")))
    }
}

fn read(arguments: Value) -> Result<Vec<Task>, ToolError> {
    let Arguments { tasks } = parse_arguments(arguments)?;
    if tasks.len() > MOST_TASKS {
        return Err(ToolError::new(format!("List at most {MOST_TASKS} tasks: merge small ones.")));
    }
    let task = |(number, Item { content, status }): (usize, Item)| {
        let content = content.split_whitespace().collect::<Vec<_>>().join(" ");
        if content.is_empty() || content.chars().count() > MOST_CHARS {
            let problem = format!("Task {number} needs a content of 1 to {MOST_CHARS} characters.");
            return Err(ToolError::new(problem));
        }
        Ok(Task { content, status: status.unwrap_or_default() })
    };
    (1..).zip(tasks).map(task).collect()
}

fn is_open(task: &Task) -> bool {
    task.status != TaskStatus::Completed
}

fn progress(tasks: &[Task]) -> String {
    let done = tasks.iter().filter(|task| !is_open(task)).count();
    format!("{done} of {} tasks done", tasks.len())
}
