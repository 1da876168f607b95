//! The command without a subcommand: each file of IR to a file of assembly.

use std::collections::HashSet;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use eopt::{Options, Picture, Stage};
use rayon::prelude::*;

use super::files::Input;
use super::target::TargetArguments;
use super::times::Times;
use super::tuning::Tuning;
use super::{Failure, Status, arguments, files};

#[derive(Args)]
#[group(id = "compile")]
pub struct Arguments {
    /// LLVM IR as text; - or none for standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A file, a folder, or - [default: - for one file, and beside each of several]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The stage whose result is written
    #[arg(long, value_name = "STAGE", default_value = "assembly")]
    emit: Emit,
    /// The function whose e-graph is drawn
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    #[arg(long, value_name = "TYPE", hide = true, default_value = "asm")]
    filetype: FileType,
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    nvptx_short_ptr: Option<bool>,
    /// Print the time of each stage on standard error
    #[arg(long)]
    time_passes: bool,
    /// Print that, where the e-graphs' nodes came from, and which budgets ran out
    #[arg(long)]
    stats: bool,
    #[command(flatten)]
    settings: Settings,
}

/// All that decides the code, for the commands that compile as this one does.
#[derive(Args)]
pub struct Settings {
    #[command(flatten)]
    tuning: Tuning,
    /// A string attribute for each function that lacks it, such as no-nans-fp-math=true; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair::<String>)]
    attribute: Vec<(String, String)>,
    #[arg(long, value_name = "KEY=NUMBER", hide = true, value_parser = pair::<u32>)]
    module_flag: Vec<(String, u32)>,
    #[command(flatten)]
    target: TargetArguments,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Emit {
    Ir,
    Prepared,
    Saturated,
    Egraph,
    Selected,
    Allocated,
    Assembly,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum FileType {
    Asm,
    Obj,
    Null,
}

fn pair<T: std::str::FromStr>(text: &str) -> Result<(String, T), &'static str> {
    let parts = text.split_once('=');
    let pair = parts.and_then(|(key, value)| Some((key.to_owned(), value.parse().ok()?)));
    pair.ok_or("expected a key, `=` and a value")
}

impl Settings {
    pub fn into_options(self) -> Result<Options, Failure> {
        let mut options = self.target.into_options();
        self.tuning.apply(&mut options)?;
        // The first of a key counts, and on a command line the last should.
        options.function_attributes = self.attribute.into_iter().rev().collect();
        options.module_flags = self.module_flag.into_iter().rev().collect();
        Ok(options)
    }
}

/// What is done with each file.
struct Job {
    options: Options,
    emit: Emit,
    function: Option<String>,
    filetype: FileType,
    wants_short_pointers: bool,
    /// No file was named, so an empty standard input is a mistake.
    is_implied: bool,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let Arguments {
        mut files, emit, ..
    } = arguments;
    if let Some(name) = files
        .first()
        .and_then(|it| arguments::mistyped_subcommand(it))
    {
        let message = format!("there is no file `{}`", files[0].display());
        let help = format!("did you mean `eopt {name}`? A command comes before every option");
        return Err(Failure::new(Status::Usage, message).with_help(help));
    }
    if arguments.function.is_some() && emit != Emit::Egraph {
        let message = "--function goes with `--emit egraph` or `eopt explain`";
        return Err(Failure::new(Status::Usage, message));
    }
    if arguments.filetype == FileType::Obj && emit != Emit::Assembly {
        let message =
            "-filetype=obj is refused: --emit asks for text, and no object is made of that";
        return Err(Failure::new(Status::Usage, message));
    }
    let mut job = Job {
        options: arguments.settings.into_options()?,
        emit,
        function: arguments.function,
        filetype: arguments.filetype,
        wants_short_pointers: arguments.nvptx_short_ptr == Some(true),
        is_implied: files.is_empty(),
    };
    job.options.emit = match emit {
        Emit::Ir => Stage::Ir,
        Emit::Prepared => Stage::Prepared,
        Emit::Saturated | Emit::Egraph => Stage::Saturated,
        Emit::Selected => Stage::Selected,
        Emit::Allocated => Stage::Allocated,
        Emit::Assembly => Stage::Assembly,
    };
    if job.is_implied {
        if std::io::stdin().is_terminal() {
            return Err(no_input());
        }
        files.push("-".into());
    }
    let outputs = outputs(&files, arguments.output.as_deref(), emit)?;

    let times = (arguments.time_passes || arguments.stats).then(|| Times::start(arguments.stats));
    let compile = |(file, output): (&PathBuf, &PathBuf)| job.run(file, output).err();
    let failures: Vec<Failure> = match files.len() {
        1 => files.iter().zip(&outputs).filter_map(compile).collect(),
        _ => files.par_iter().zip(&outputs).filter_map(compile).collect(),
    };
    if let Some(times) = times {
        times.print();
    }
    let Some(first) = failures.first() else {
        return Ok(());
    };
    let mut reports = Vec::from_iter(failures.iter().map(|failure| &*failure.report));
    reports.dedup();
    Err(Failure {
        status: first.status,
        report: reports.join("\n\n"),
    })
}

fn no_input() -> Failure {
    Failure::new(Status::Usage, "no FILE is given").with_help("`eopt --help` lists the options")
}

/// Where each file's result goes.
fn outputs(files: &[PathBuf], output: Option<&Path>, emit: Emit) -> Result<Vec<PathBuf>, Failure> {
    let folder = output.filter(|output| *output != "-" && output.is_dir());
    if files.len() == 1 && folder.is_none() {
        return Ok(vec![output.unwrap_or("-".as_ref()).to_owned()]);
    }
    let refuse = |message: String| Err(Failure::new(Status::Usage, message));
    if let (Some(output), None) = (output, folder) {
        let output = output.display();
        return refuse(format!(
            "with several files -o names a folder, and {output} is none"
        ));
    }
    let stage = emit.to_possible_value().expect("no stage is hidden");
    let extension = match emit {
        Emit::Assembly => "s",
        Emit::Egraph => "svg",
        _ => stage.get_name(),
    };
    let (mut outputs, mut taken) = (
        Vec::new(),
        HashSet::<PathBuf>::from_iter(files.iter().cloned()),
    );
    for file in files {
        let Some(name) = file.file_name().filter(|name| *name != "-") else {
            return refuse(format!("`{}` gives its result no name", file.display()));
        };
        let output = folder.map_or(file.clone(), |folder| folder.join(name));
        let output = output.with_extension(extension);
        if !taken.insert(output.clone()) {
            let (file, output) = (file.display(), output.display());
            return refuse(format!(
                "{file} would overwrite {output}, which this call also uses"
            ));
        }
        outputs.push(output);
    }
    Ok(outputs)
}

impl Job {
    fn run(&self, file: &Path, output: &Path) -> Result<(), Failure> {
        let input = files::read(file)?;
        let Input { name, text } = &input;
        if self.is_implied && text.is_empty() {
            return Err(no_input());
        }
        if self.filetype == FileType::Obj {
            return Err(self.no_object(&input, file, output)?);
        }
        let is_short = |line: &str| line.contains("datalayout") && line.contains("-p3:32:");
        if self.wants_short_pointers && !text.lines().any(is_short) {
            let message =
                format!("llc's -nvptx-short-ptr is refused: {name} has 64-bit shared pointers");
            let help = "eopt follows the file's data layout; give clang -fcuda-short-ptr";
            return Err(Failure::new(Status::Usage, message).with_help(help));
        }
        let result = if self.emit == Emit::Egraph {
            let is_svg = output
                .extension()
                .is_some_and(|it| it.eq_ignore_ascii_case("svg"));
            let picture = if is_svg { Picture::Svg } else { Picture::Dot };
            eopt::draw(name, text, self.function.as_deref(), picture, &self.options)?
        } else {
            eopt::compile(name, text, &self.options)?
        };
        match self.filetype {
            FileType::Null => Ok(()),
            _ => files::write(output, &result),
        }
    }

    /// The refusal of `-filetype=obj`, with the two commands that do what was asked.
    fn no_object(&self, input: &Input, file: &Path, output: &Path) -> Result<Failure, Failure> {
        let object = match (output == "-", file == "-") {
            (false, _) if output.extension().is_none_or(|it| it != "s") => output.to_owned(),
            (false, _) => output.with_extension("o"),
            (true, false) => file.with_extension("o"),
            (true, true) => "out.o".into(),
        };
        let [assembly, object] =
            [object.with_extension("s"), object].map(|it| it.display().to_string());
        let mut own = vec!["eopt".to_owned()];
        let mut typed = arguments::typed().into_iter();
        while let Some(word) = typed.next() {
            match word.trim_start_matches('-') {
                "filetype" | "o" | "output" if word.starts_with('-') => _ = typed.next(),
                name if word.starts_with("-o") && Some(&word[2..]) == output.to_str()
                    || word.starts_with("-o=")
                    || name.starts_with("filetype=")
                    || name.starts_with("output=") => {}
                _ => own.push(word),
            }
        }
        own.extend(["-o".to_owned(), assembly.clone()]);
        let mut assembler = eopt::assembler(&input.name, &input.text, &self.options)?;
        assembler.extend([assembly, "-o".to_owned(), object]);
        let [own, assembler] = [own, assembler].map(arguments::quoted);
        let message =
            "-filetype=obj is refused: eopt writes assembly, and llvm-mc or ptxas makes the object";
        Ok(Failure::new(Status::Usage, message).with_help(format!("{own} && {assembler}")))
    }
}
